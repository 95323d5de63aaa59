// `caller COMMAND...` starts the command in a process group of its own, with its output in ./stdout. It
// prints what probe.c tells it and how the command ended. Once the probe is ready, it sends each kind of
// signal in each way, and after each a marker. The marker takes the same road and can't overtake, so a signal
// that came twice shows without any waiting.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPORT 5

static FILE *report;

static void copy_until(const char *last) {
  for (char line[65536]; fgets(line, sizeof line, report);) {
    fputs(line, stdout);
    if (strcmp(line, last) == 0)
      return;
  }
}

static void mark(pid_t command) {
  char line[32];
  snprintf(line, sizeof line, "got %d 0\n", SIGRTMAX);
  kill(command, SIGRTMAX);
  copy_until(line);
}

static void send_signals(pid_t command) {
  int numbers[] = {SIGUSR1, SIGALRM, SIGXCPU, SIGQUIT, SIGCONT, SIGRTMIN + 2, SIGHUP, SIGINT, SIGTERM};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    kill(-command, numbers[i]);
    mark(command);
    kill(command, numbers[i]);
    mark(command);
  }
  for (int value = 1; value <= 2; value++)
    sigqueue(command, SIGRTMIN + 2, (union sigval){.sival_int = value});
  mark(command);
  kill(command, SIGRTMAX - 1);
}

int main(int argc, char **argv) {
  int ends[2];
  if (argc < 2 || pipe2(ends, O_CLOEXEC) != 0)
    return 2;
  pid_t command = fork();
  if (command == 0) {
    setpgid(0, 0);
    dup2(ends[1], REPORT);
    fcntl(REPORT, F_SETFD, 0);
    dup2(open("stdout", O_WRONLY | O_CREAT | O_CLOEXEC, 0666), STDOUT_FILENO);
    execvp(argv[1], argv + 1);
    _exit(127);
  }
  close(ends[1]);
  report = fdopen(ends[0], "r");
  copy_until("ready\n");
  if (!feof(report))
    send_signals(command);
  copy_until("");
  int status;
  waitpid(command, &status, 0);
  if (WIFSIGNALED(status))
    printf("signal %d\n", WTERMSIG(status));
  else
    printf("exit %d\n", WEXITSTATUS(status));
  return 0;
}
