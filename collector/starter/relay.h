// A pipe or socket of ours in front of the one that is standard error, so that a failure can be diagnosed
// from what passed. A helper does the copying, and goes on for as long as any child of the job still writes.
#pragma once

#include <stdbool.h>

struct relay {
  int input;   // for the job to write to
  int control; // a socket to the helper
  int kept;    // a file in memory with what passed, of which only the first and last MiB take up room
};

// False if standard error is neither kind, or the helper can't start.
bool relay_start(struct relay *relay);

// In the job: replaces every descriptor that was standard error's pipe, so that their order holds.
void relay_connect(const struct relay *relay);

// Once the job has ended: waits until all that it wrote has been passed on.
void relay_flush(const struct relay *relay);

bool is_same_file(int one, int other);
