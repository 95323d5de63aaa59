// What python/ keeps for each thread. A program without Python touches only the first word.
#pragma once

#include <pthread.h>

#include "core/thread.h"
#include "python/reader.h"

#define ORDER_OF_PYTHON 11

// Room for a stack of the greatest depth, with an anchor for every frame.
enum { MAX_PYTHON_ENTRIES = 2048 };

// For one walk. It is here, as the thread's stack may be small.
struct python_scratch {
  struct reader reader;
  frame_t entries[MAX_PYTHON_ENTRIES];
};

// A sample can interrupt either of the other two, so each has its own scratch space.
struct python_thread {
  pthread_t self;
  uintptr_t last_state;    // where a look from outside found its thread state; the writer's own
  uintptr_t checked_state; // the thread state from which an MPI call's site was read with checks
  struct reader for_call;
  struct python_scratch for_sample, for_allocation;
};

static inline struct python_thread *python_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_PYTHON];
}
