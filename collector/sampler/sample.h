// One look at a thread's stack.
#pragma once

#include "core/clock.h"
#include "unwind/unwind.h"

// A walk takes more steps than it keeps frames, as one call in Python can be several in the interpreter.
enum { MAX_STACK_DEPTH = 1024, MAX_WALK_STEPS = 8 * MAX_STACK_DEPTH };

struct sample_header {
  ticks_t time;
  uint32_t periods; // more than 1 when the timer overran, and 0 for the stack of a crash
  uint16_t cpu;
  uint16_t depth;
};

// In the ring, a header is followed by `depth` frames, innermost first.
struct sample {
  struct sample_header header;
  frame_t frames[MAX_STACK_DEPTH];
};
