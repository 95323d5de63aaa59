// The kernel's exact counts of the bytes that were read and written, and of the calls that did it.
#pragma once

#include <sys/types.h>

#include "writer/buffer.h"

// On the main thread, before the program runs: the counts include what ran before an exec.
void io_counts_start(void);

// For the writer thread, whose own reads and writes are left out.
void io_counts_write(struct buffer *totals, pid_t main_tid);
