#include "memory/strata.h"

#include "core/hash.h"

enum {
  // Windows double each time that this many more samples are live, so a heap of 1 TB still fits the table.
  LIVE_SAMPLES_PER_DOUBLING = 5000,
  // Samples of blocks that don't add to the heap may take this much at once, and then 1/200 of the time.
  ALLOWANCE_MS = 4,
  COST_RATIO = 200,
  // Past the allowance, a stratum's samples are spaced by this fraction of the excess.
  DEBT_PER_GAP = 4,
  // Throttling stops here, where a sample adds under a nanosecond to each allocation.
  LONGEST_THROTTLED = 4096,
  LARGEST_THROTTLED_BITS = 28,
  NEVER_THROTTLED_BITS = 25,
};

uint32_t strata_epoch;
static ticks_t allowance;

static uint64_t smaller(uint64_t first, uint64_t second) {
  return first < second ? first : second;
}

uint64_t strata_random(struct strata *strata) {
  return strata->random = hash_mix(strata->random, 0);
}

static ticks_t debt_at(const struct strata *strata, ticks_t now) {
  return strata->debt - smaller(strata->debt, (now - strata->debt_time) / COST_RATIO);
}

// The length at which windows would be far enough apart, at the rate of the one that ends now. It depends
// only on the past, so each allocation's inclusion probability is exactly 1/N and the estimate is unbiased.
static uint64_t throttled_length(const struct strata *strata, unsigned index, unsigned size_bits,
                                 ticks_t now) {
  const struct window *window = &strata->windows[index];
  ticks_t debt = debt_at(strata, now);
  ticks_t excess = debt - smaller(debt, LOAD(allowance));
  if (size_bits >= NEVER_THROTTLED_BITS)
    return 0;
  uint64_t unused = (uint64_t)(strata->countdowns[index].left + 1) +
                    (window->awaits_sample ? (uint64_t)window->after_sample + 1 : 0);
  uint64_t used = window->length - smaller(window->length, unused);
  uint64_t length = used * (excess / DEBT_PER_GAP) / (now - window->began + 1);
  length = smaller(length, window->is_growing ? window->length / 2 : window->length * UINT64_C(2));
  return smaller(length, smaller(LONGEST_THROTTLED, UINT64_C(1) << (LARGEST_THROTTLED_BITS - 1 - size_bits)));
}

// The current allocation is the new window's first.
static void begin_window(struct strata *strata, unsigned index, unsigned size_bits, uint64_t shortest) {
  ticks_t now = clock_now();
  uint64_t throttled = throttled_length(strata, index, size_bits, now);
  uint32_t length = (uint32_t)(throttled > shortest ? throttled : shortest);
  uint32_t pick = (uint32_t)(strata_random(strata) % length);
  strata->windows[index] = (struct window){
      .began = now, .length = length, .after_sample = length - 1 - pick, .awaits_sample = true};
  strata->countdowns[index].left = (int32_t)pick - 1;
}

uint32_t strata_decide(struct strata *strata, unsigned index, size_t live_samples) {
  struct countdown *countdown = &strata->countdowns[index];
  struct window *window = &strata->windows[index];
  unsigned size_bits = (index >> CALLER_BITS) + SMALLEST_SIZE_BITS;
  uint64_t shortest = (uint64_t)SAMPLE_BYTES << (live_samples / LIVE_SAMPLES_PER_DOUBLING) >> (size_bits + 1);
  shortest += shortest == 0;

  uint32_t epoch = LOAD(strata_epoch);
  bool has_expired = countdown->epoch != epoch && window->length > shortest;
  countdown->epoch = epoch;
  if (has_expired || (countdown->left < 0 && !window->awaits_sample))
    begin_window(strata, index, size_bits, shortest);
  if (countdown->left >= 0)
    return 0;
  window->awaits_sample = false;
  countdown->left = (int32_t)window->after_sample;
  return window->length;
}

// Growth is not charged: it is what must be measured best, and the size of the table bounds its cost.
void strata_note_sample(struct strata *strata, unsigned index, ticks_t began, bool is_growth) {
  strata->windows[index].is_growing = is_growth;
  if (is_growth)
    return;
  ticks_t now = clock_now();
  // The limit keeps a sample in which the thread lost its CPU from being paid for.
  strata->debt = debt_at(strata, now) + smaller(now - began, LOAD(allowance) / ALLOWANCE_MS / 10);
  strata->debt_time = now;
}

void strata_next_epoch(void) {
  STORE(allowance, ALLOWANCE_MS * clock_ticks_per_ms());
  FETCH_ADD(strata_epoch, 1);
}
