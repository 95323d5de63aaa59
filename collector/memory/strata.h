// Chooses which allocations to sample, by stratified sampling. A thread's allocations are sorted into strata
// by size and by caller. Each stratum is cut into windows of N allocations, and one of each window is picked
// at random to stand for all N. N is inversely proportional to the size, so sampling is by bytes.
//
// Strata keep a site's estimate close when other sites allocate far more, where one Poisson process for all
// would be 10% off at 50 MB. They also let N grow for a stratum that allocates and frees in a tight loop,
// which bounds the cost without thinning the samples of the others.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/clock.h"
#include "core/compiler.h"

enum {
  SMALLEST_SIZE_BITS = 4,
  LARGEST_SIZE_BITS = 28,
  CALLER_BITS = 5,
  STRATUM_COUNT = (LARGEST_SIZE_BITS - SMALLEST_SIZE_BITS + 1) << CALLER_BITS,
  // The most bytes in a window, unless the heap is large or the stratum is throttled.
  SAMPLE_BYTES = 64 * 1024,
};

// All that an allocation touches unless it is sampled.
struct countdown {
  int32_t left; // allocations before the next sample, or before the window's end
  uint32_t epoch;
};

struct window {
  ticks_t began;
  uint32_t length, after_sample;
  bool awaits_sample, is_growing;
};

struct strata {
  struct countdown countdowns[STRATUM_COUNT];
  struct window windows[STRATUM_COUNT];
  uint64_t random;
  // A leaky bucket of the time that samples took.
  ticks_t debt, debt_time;
};

// The writer advances it. That ends each long window, which may date from a loop that is over.
extern uint32_t strata_epoch;

// The stack pointer tells apart most callers of a shared helper, such as operator new.
ALWAYS_INLINE unsigned strata_index(size_t size, uintptr_t return_address, uintptr_t stack_pointer) {
  unsigned size_bits = 63 - (unsigned)__builtin_clzl(size | 1U << SMALLEST_SIZE_BITS);
  size_bits = size_bits < LARGEST_SIZE_BITS ? size_bits : LARGEST_SIZE_BITS;
  uint64_t caller = (return_address + stack_pointer) * 0x9e3779b97f4a7c15U >> (64 - CALLER_BITS);
  return (size_bits - SMALLEST_SIZE_BITS) << CALLER_BITS | (unsigned)caller;
}

// Counts an allocation. If true, strata_decide must follow.
ALWAYS_INLINE bool strata_count(struct strata *strata, unsigned index) {
  struct countdown *countdown = &strata->countdowns[index];
  return --countdown->left < 0 || countdown->epoch != __atomic_load_n(&strata_epoch, __ATOMIC_RELAXED);
}

// The number of allocations that this one stands for; 0 when it is not sampled.
uint32_t strata_decide(struct strata *strata, unsigned index, size_t live_samples);

// A sample was taken from `began` until now. It is growth if its stratum never held so much before.
void strata_note_sample(struct strata *strata, unsigned index, ticks_t began, bool is_growth);

uint64_t strata_random(struct strata *strata);

// Called at the start, and then by the writer.
void strata_next_epoch(void);
