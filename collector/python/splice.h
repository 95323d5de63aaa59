// Builds a stack from a native walk, with Python's frames in place of the evaluation loop's. The
// interpreter's native frames that only lead from one Python function to the next are left out. Without
// Python, the stack is the native one. Safe in a signal handler, but for errno.
#pragma once

#include "core/thread.h"
#include "python/interpreter.h"
#include "unwind/unwind.h"

enum splice_purpose {
  SPLICE_SAMPLE,
  // Recursion is folded, by keeping each frame once: building a tree would otherwise give every node a path
  // of its own.
  SPLICE_ALLOCATION,
  // By the writer, of another thread.
  SPLICE_BLOCKED,
};

struct splice {
  const struct thread *thread;
  enum splice_purpose purpose;
  frame_t *frames; // innermost first
  size_t depth, capacity;

  const struct interpreter *python; // NULL until the Python stack has been read
  const frame_t *pending, *end;     // its frames that have no place yet, each run followed by its anchor
  const frame_t *run_end;           // the first anchor among them
  bool is_broken;                   // it could not be read to its root
  size_t python_depth;              // just past the outermost Python frame so far; 0 before the first
  uintptr_t floor;                  // runs anchored below it are inside an intercepted call

  // Of the last native frame.
  frame_t last_frame;
  bool last_is_interpreter, last_is_loop, last_was_kept;
};

// `frames` has room for `capacity`.
void splice_begin(struct splice *splice, const struct thread *thread, enum splice_purpose purpose,
                  frame_t *frames, size_t capacity);

// Makes the frame of an intercepted call stand for all that is inside it.
void splice_start_at_call(struct splice *splice, frame_t frame, struct caller caller);

// Adds the frame at which `walk` stands, unless it is the collector's. False once the stack is full.
bool splice_add(struct splice *splice, const struct walk *walk);

// Takes back all that was added since `before` was copied from `splice`.
void splice_undo(struct splice *splice, const struct splice *before);

// Adds the Python frames that the native walk did not reach, and marks a stack that is not whole. Returns the
// depth.
size_t splice_finish(struct splice *splice, bool reached_outermost);

// Called once, before any walk.
void splice_prepare(void);
