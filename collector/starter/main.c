// ranklens-starter: the last step between bin/ranklens and the user's job. It does what a shell can't: it
// gives the job the caller's exact environment and signal state and, where something must follow the job,
// stands in for it.
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starter/bandwidth.h"
#include "starter/process.h"
#include "starter/run.h"
#include "starter/sweep.h"

#define NODE_THREADS 16

// Node waits for ever when it can't start its threads, so the shell asks first. A child counts against
// `ulimit -u` until it has been waited for.
static bool has_room_for_node(void) {
  int started = 0;
  for (pid_t child; started < NODE_THREADS && (child = fork()) >= 0; started++)
    if (child == 0)
      _exit(0);
  while (wait(NULL) > 0) {
  }
  return started == NODE_THREADS;
}

int main(int argc, char **argv) {
  // With no arguments it does nothing, which shows that it can run.
  if (argc < 2)
    return 0;
  if (strcmp(argv[1], "bandwidth") == 0)
    return measure_bandwidth();
  char **words = take_over(argc, argv);
  if (strcmp(words[1], "run") == 0 && argc > 5)
    run(words + 2);
  if (strcmp(words[1], "sweep") == 0 && argc > 2)
    sweep(words + 2);
  if (strcmp(words[1], "exec") == 0 && argc > 2) {
    restore_environment();
    become(words + 2);
  }
  if (strcmp(words[1], "room") == 0)
    return !has_room_for_node();
  fputs("ranklens-starter is for the ranklens command alone.\n", stderr);
  return 2;
}
