// The collector's one thread. It alone touches the file system, so a slow or full disk never stops the
// program.
#pragma once

#include <stdbool.h>

#include "writer/format.h"

bool writer_start(void);

// Asks it to write everything, totals included, without waiting for its next turn.
void writer_flush(void);

// Has it write what is left, and waits a bounded time for that. Safe in a signal handler but for
// ENDING_LAST_THREAD.
void writer_finish(enum ending ending, int status);

// Likewise, but it goes on afterwards.
void writer_before_exec(void);

// Ends the thread, so that the process has none but the program's. For the program's only thread, with
// signals blocked. If this returns true, writer_resume must follow.
bool writer_suspend(void);
void writer_resume(void);
