// Gives each run of a sweep the same input, on every descriptor that the caller opened for reading.
//
// A file is opened again. What comes from a pipe is saved as the runs ask for it: reading it all at the start
// would wait for ever on one that its writer never closes, as under ssh.
#pragma once

#include <stdbool.h>

// Finds the inputs. Call it once.
void replay_prepare(void);

// Before each run. False, with errno set, if an input can't be replayed.
bool replay_start(void);

// In the run.
void replay_connect(void);

// After each run. False, with errno set, if some input could not be saved.
bool replay_stop(void);
