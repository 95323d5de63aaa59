// Tells a signal sent to our whole process group, which the job has had too, from one sent to us alone.
//
// The kernel doesn't say which it was. So a second process, the witness, stays in the group with every signal
// blocked: if it holds the same signal, the group was meant. That also covers a batch system that signals
// each process of a job in turn.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct witness {
  pid_t pid; // -1 if it could not be started
  int socket;
  sigset_t counted; // pending here, and already taken from the witness
};

struct witness witness_start(void);

// Call it once for each signal that was taken from our own queue. `repeats` counts more of the same number
// that came while it waited.
bool witness_saw(struct witness *witness, const siginfo_t *signal, int *repeats);

void witness_stop(const struct witness *witness);

bool is_pending(int number);
