// Loop samples: some of a thread's samples, with the values that give their loop's addresses.
// docs/reference/records.md describes the records. No number may change meaning.
#pragma once

#include "core/ring.h"
#include "core/thread.h"
#include "sampler/addresses.h"
#include "writer/buffer.h"

#define ORDER_OF_LOOP_SAMPLES 43

// In CHUNK_FACTS, so that the scan of a recording's headers learns which code is hot.
#define RECORD_LOOP_SAMPLE ((enum record_kind)192)
#define RECORD_VECTOR_LENGTH ((enum record_kind)193)
// The commonest record of all has a kind of one byte.
#define RECORD_LOOP_SAMPLE_AGAIN ((enum record_kind)20)

struct loop_sample_header {
  ticks_t time;
  frame_t frame;
  uint64_t periods;   // that it stands for; 0 in a burst
  uint32_t gap_ns;    // since the burst's previous sample; 0 if there is none
  uint32_t subnormal; // a bit for each of 16 vector registers as a double, then as a float
  uint32_t count;
  bool is_page_fault;
};

// In the ring, a header is followed by `count` values.
struct loop_sample {
  struct loop_sample_header header;
  struct kept_value values[MAX_KEPT_VALUES];
};

enum { CODE_REGIONS = 1024, REMEMBERED_VALUES = 128, LOOP_RING_SIZE = 64 * 1024 };

struct thread_loops {
  struct ring ring;
  uint32_t samples_in[CODE_REGIONS];
  bool has_been_in_loop;
  bool is_interpreting; // at its last sample
  // The writer's.
  int64_t last_values[REMEMBERED_VALUES];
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
