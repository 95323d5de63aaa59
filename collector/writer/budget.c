#include "writer/budget.h"

#include "core/settings.h"

// They add up to less than 100, as threads report what they spend a little late.
static const uint64_t percent_of_budget[POOL_COUNT] = {
    [POOL_SAMPLES] = 24, [POOL_WINDOWS] = 50, [POOL_LONG_CALLS] = 24};

RESET_BY_FORK unsigned budget_levels[POOL_COUNT];
RESET_BY_FORK static uint64_t spent[POOL_COUNT];
RESET_BY_FORK static ticks_t reached_at[POOL_COUNT][LEVEL_SPENT + 1];

static unsigned level_for(enum pool pool, uint64_t bytes) {
  uint64_t half = settings.budget_bytes * percent_of_budget[pool] / 200;
  if (bytes < half)
    return 0;
  uint64_t level = 1 + (bytes - half) * (LEVEL_SPENT - 1) / half;
  return level < LEVEL_SPENT ? (unsigned)level : LEVEL_SPENT;
}

void budget_spend(enum pool pool, uint64_t bytes) {
  unsigned wanted = level_for(pool, FETCH_ADD(spent[pool], bytes) + bytes);
  for (unsigned level = budget_level(pool); level < wanted; level = budget_level(pool))
    if (COMPARE_AND_SWAP(budget_levels[pool], level, level + 1))
      STORE(reached_at[pool][level + 1], clock_now());
}

void budget_write_changes(struct buffer *facts) {
  RESET_BY_FORK static unsigned written[POOL_COUNT];
  for (unsigned pool = 0; pool < POOL_COUNT; pool++) {
    while (written[pool] < LEVEL_SPENT && LOAD(reached_at[pool][written[pool] + 1])) {
      unsigned level = ++written[pool];
      RECORD(facts, RECORD_THINNING, pool, level, reached_at[pool][level]);
    }
  }
}
