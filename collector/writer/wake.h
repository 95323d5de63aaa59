// Wakes the writer. It is apart from writer/writer.h because what the writer reads must be able to call it.
#pragma once

#include <stdint.h>

// The futex on which the writer sleeps.
extern uint32_t writer_wake_count;

// Asks it to empty the rings. Safe in a signal handler.
void writer_wake(void);
