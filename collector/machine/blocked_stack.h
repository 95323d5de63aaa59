// Walks the stack of a thread that is blocked, from outside it. For the writer thread.
#pragma once

#include "core/thread.h"
#include "machine/scheduler.h"
#include "sampler/sample.h"

// Notes which libraries came with the program. Called once, before the program runs.
void blocked_stack_start(void);

// Fills `sample`'s frames and depth. If the thread wakes meanwhile they are nonsense, but no harm is done.
void blocked_stack_collect(const struct thread *thread, const struct blocked_call *call,
                           struct sample *sample);
