// Tells all that a program can see of how it was started, on descriptor 5.
//   probe state WORD...   its arguments, folder, environment, descriptors, input, limits and signal state
//   probe signals         one line for each signal that arrives, until SIGRTMAX - 1
//   probe exit N          ends so
//   probe die N
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPORT 5

static void tell(const char *label, const char *text) {
  dprintf(REPORT, "%s ", label);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    dprintf(REPORT, *at >= ' ' && *at < 127 ? "%c" : "\\%o", *at);
  dprintf(REPORT, "\n");
}

static void tell_descriptor(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) != 0 || fcntl(descriptor, F_GETFD) & FD_CLOEXEC)
    return;
  int flags = fcntl(descriptor, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK);
  dprintf(REPORT, "descriptor %d kind %o flags %o\n", descriptor, status.st_mode & S_IFMT, flags);
  if (flags != O_RDONLY)
    return;
  unsigned long sum = 0, total = 0;
  unsigned char bytes[4096];
  for (ssize_t length; (length = read(descriptor, bytes, sizeof bytes)) > 0; total += length)
    for (ssize_t i = 0; i < length; i++)
      sum = sum * 31 + bytes[i];
  dprintf(REPORT, "input %d has %lu bytes, sum %lx\n", descriptor, total, sum);
}

static void tell_state(char **argv) {
  for (char **word = argv; *word; word++)
    tell("argument", *word);
  tell("folder", getcwd((char[PATH_MAX]){0}, PATH_MAX));
  for (char **entry = environ; *entry; entry++)
    tell("variable", *entry);
  for (int descriptor = 0; descriptor < 64; descriptor++)
    tell_descriptor(descriptor);
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    dprintf(REPORT, "limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
  }
  dprintf(REPORT, "umask %o\n", umask(0));
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      dprintf(REPORT, "ignored %d\n", number);
    if (sigismember(&blocked, number) == 1)
      dprintf(REPORT, "blocked %d\n", number);
  }
  for (int byte = 0; byte < 256; byte++) {
    putchar(byte);
    fputc(255 - byte, stderr);
  }
}

static void on_signal(int number, siginfo_t *signal, void *context) {
  (void)context;
  if (number == SIGRTMAX - 1)
    _exit(9);
  char line[32];
  int value = signal->si_code == SI_QUEUE ? signal->si_value.sival_int : 0;
  if (write(REPORT, line, snprintf(line, sizeof line, "got %d %d\n", number, value)) < 0)
    _exit(1);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "state") == 0) {
    tell_state(argv);
    return 0;
  }
  if (argc > 2 && strcmp(argv[1], "die") == 0)
    kill(getpid(), atoi(argv[2]));
  if (argc > 2 && strcmp(argv[1], "exit") == 0)
    return atoi(argv[2]);

  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigfillset(&action.sa_mask);
  for (int number = 1; number < NSIG; number++)
    sigaction(number, &action, NULL);
  dprintf(REPORT, "ready\n");
  for (;;)
    pause();
}
