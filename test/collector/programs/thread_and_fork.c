// Makes a thread, then a child, and lasts long enough to be worth a file.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *rest(void *unused) {
  usleep(100 * 1000);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, rest, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0)
    _exit(0);
  wait(NULL);
}
