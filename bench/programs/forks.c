// The CPU time of a fork whose child exits at once, in the parent and the child together.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 10000 };

static double microseconds_of(int who) {
  struct rusage usage;
  getrusage(who, &usage);
  return 1e6 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

int main(void) {
  double before = microseconds_of(RUSAGE_SELF) + microseconds_of(RUSAGE_CHILDREN);
  for (int i = 0; i < FORKS; i++) {
    if (fork() == 0)
      _exit(0);
    wait(NULL);
  }
  printf("fork %.1f\n", (microseconds_of(RUSAGE_SELF) + microseconds_of(RUSAGE_CHILDREN) - before) / FORKS);
  return 0;
}
