// Wakes the writer. It is apart from writer/writer.h because what the writer reads must be able to call it.
#pragma once

#include <stdint.h>

// The futex on which the writer sleeps.
extern uint32_t writer_wake_count;

// Asks it to empty the rings. Safe in a signal handler.
void writer_wake(void);

// What it may be asked to do ahead of time: a full turn, or a look at the threads.
enum wish { WISH_TURN = 1, WISH_LOOK = 2 };
extern uint32_t writer_wishes;

// Safe in a signal handler, and in the writer's own hooks.
void writer_ask(enum wish wish);
