// Samples why threads are blocked, and in which code. A blocked thread gets no timer signal, and a signal
// would interrupt its system call, so the writer thread asks the kernel instead.
#pragma once

#include <stdint.h>

#include "core/clock.h"
#include "core/map.h"
#include "core/thread.h"
#include "io/io.h"
#include "writer/format.h"

#define ORDER_OF_BLOCKED 15

// What the writer remembers of a thread between looks.
struct blocked_log {
  ticks_t looked_at;
  uint64_t cpu_ns, run_queue_ns;
  enum block_reason reason, last_reason; // now, and when it was last found blocked
  uint64_t node;
  struct file_wait file_wait; // also inside MPI
  // Where it has been blocked since `resting_since`, whatever the reason. It tells where a hung job stands.
  uint64_t resting_node;
  ticks_t resting_since;
  struct map unsealed; // from (node, reason) to ticks
};

static inline struct blocked_log *blocked_log_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_BLOCKED];
}
