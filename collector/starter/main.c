// ranklens-starter: the last step between bin/ranklens and the user's job. It does what a shell can't: it
// gives the job the caller's exact environment and signal state and, where something must follow the job,
// stands in for it.
#include <stdio.h>
#include <string.h>

#include "starter/process.h"
#include "starter/run.h"
#include "starter/sweep.h"

int main(int argc, char **argv) {
  // With no arguments it does nothing, which shows that it can run.
  if (argc < 2)
    return 0;
  char **words = take_over(argc, argv);
  if (strcmp(words[1], "run") == 0 && argc > 5)
    run(words + 2);
  if (strcmp(words[1], "sweep") == 0 && argc > 2)
    sweep(words + 2);
  if (strcmp(words[1], "exec") == 0 && argc > 2) {
    restore_environment();
    become(words + 2);
  }
  fputs("ranklens-starter is for the ranklens command alone.\n", stderr);
  return 2;
}
