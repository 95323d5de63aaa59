// Encodes loop samples, on the writer thread. docs/reference/records.md describes the records. No number may
// change meaning.
#pragma once

#include "sampler/addresses.h"
#include "writer/buffer.h"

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

enum { REMEMBERED_VALUES = 128 };

// What the writer keeps of one thread's samples.
struct loop_log {
  int64_t last_values[REMEMBERED_VALUES];
};

void loop_records_write(struct buffer *facts, uint32_t thread, struct loop_log *log,
                        const struct loop_sample *sample);
