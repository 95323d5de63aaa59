// Follows a thread's chain of Python frames. Safe in a signal handler, but for errno.
#pragma once

#include <pthread.h>

#include "python/reader.h"
#include "unwind/unwind.h"

struct frame_cursor {
  uintptr_t frame; // 0 past the outermost
  uintptr_t c_frame;
};

// One link of the chain.
struct python_frame {
  frame_t frame; // 0 if it runs no function, or has not started to
  // Whether it is the outermost of those that one native call of the evaluation loop runs. If so, `anchor` is
  // an address in that call's part of the native stack, or 0 where the version has none.
  bool ends_run;
  uintptr_t anchor;
};

// Both are false when the memory makes no sense.
bool frames_begin(struct reader *reader, uintptr_t thread_state, struct frame_cursor *cursor);
bool frames_next(struct reader *reader, struct frame_cursor *cursor, struct python_frame *found);

// The state in which `thread` runs Python code, from the interpreter's lists, or 0. `guess` is tried first.
uintptr_t frames_find_state(struct reader *reader, pthread_t thread, uintptr_t guess);

static inline uint32_t frames_code_id(frame_t frame) {
  return (uint32_t)(frame_address(frame) >> PYTHON_INSTRUCTION_BITS);
}
