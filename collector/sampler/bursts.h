// Bursts of four samples about 200 µs apart, whose addresses give a loop's rate. They come from perf's
// software clock, which needs no privilege or hardware counter, and sends the program no signal. For the
// writer thread.
#pragma once

#include "core/thread.h"
#include "writer/buffer.h"

uint64_t bursts_look(struct buffer *facts);
void bursts_close(struct thread *thread);
void bursts_close_all(void);
