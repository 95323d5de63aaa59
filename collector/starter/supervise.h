// Runs a child in our place: each signal meant for it reaches it once, and it dies if we are killed.
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "starter/group.h"
#include "starter/witness.h"

struct child {
  pid_t pid; // as fork gives it
  struct witness witness;
  struct group group;
};

struct ending {
  int status;       // from waitpid
  int interruption; // the last SIGHUP, SIGINT or SIGTERM that came meanwhile, or 0
};

// Returns twice, as fork does. The child still has every signal blocked.
struct child fork_child(void);

struct ending supervise(struct child *child);

// "exit 3" or "signal 9".
void describe_status(int status, char *text, size_t size);
