// What the writer does each time it wakes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "writer/format.h"

// Called once, before the first turn.
void turn_start(void);

void turn_empty_rings(void);

// At a milestone, such as the end of MPI_Init, the totals are closed so that none straddles it.
void turn_write_all(bool is_milestone);

// Lets the subsystems that are due look at the threads, or all if it is forced, and writes nothing yet.
// Returns when the next is due, by the monotonic clock.
uint64_t turn_look_at_threads(uint64_t now_ns, bool is_forced);

// The calling thread is about to end, and its descriptors with it. Another will take the next turn.
void turn_leave_thread(void);

// `tid` is the thread that ended the process, and `sender` the process that sent its signal. Each may be 0.
void turn_finish(enum ending ending, int status, pid_t tid, pid_t sender);
