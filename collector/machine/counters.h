// Hardware counters of the program's threads, in user mode, where the kernel allows them. The writer thread
// opens them, so the descriptors are in its own table and the program never sees them.
#pragma once

#include <stdbool.h>

#include "writer/buffer.h"

// Cycles, instructions and cache misses.
enum { COUNTER_COUNT = 3 };

struct counter_reading {
  uint64_t count, enabled_ns, counted_ns;
};

struct thread_counters {
  bool was_tried, is_open;
  int descriptors[COUNTER_COUNT];                // -1 for an event that this processor lacks
  struct counter_reading earlier[COUNTER_COUNT]; // from before counters_suspend
};

// Called once, before the program runs.
void counters_start(void);

// Starts counting a thread, the first time that it is called for it. The first refusal goes to `facts`.
void counters_open(struct buffer *facts, struct thread_counters *counters, pid_t tid);

void counters_write(struct buffer *totals, const struct thread_counters *counters);
void counters_close(struct thread_counters *counters);

// Closes them but keeps their counts, and lets counters_open go on from there.
void counters_suspend(struct thread_counters *counters);
