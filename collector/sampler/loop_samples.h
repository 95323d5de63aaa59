// Loop samples: some of a thread's samples, with the values that give their loop's addresses.
#pragma once

#include "core/ring.h"
#include "core/thread.h"
#include "sampler/loop_records.h"

#define ORDER_OF_LOOP_SAMPLES 43

enum { CODE_REGIONS = 1024, LOOP_RING_SIZE = 64 * 1024 };

struct thread_loops {
  struct ring ring;
  uint32_t samples_in[CODE_REGIONS];
  bool has_been_in_loop;
  bool is_interpreting; // at its last sample
  struct loop_log log;
  // Not cleared for the next thread.
  struct loop_sample scratch;
  struct loop_path path;
  uint8_t ring_data[LOOP_RING_SIZE];
};

static inline struct thread_loops *loops_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_LOOP_SAMPLES];
}

// For the handler of the sampling signal.
void loop_samples_take(struct thread *thread, const ucontext_t *context, uint32_t periods);
