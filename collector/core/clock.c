#include "core/clock.h"

#include <string.h>

#include "core/small_file.h"

// The origin lies a little in the past, so that a core whose counter lags can't give a negative time.
enum { ORIGIN_MARGIN_TICKS = 100000 / ARCH_CYCLES_A_TICK, ANCHOR_ATTEMPTS = 3 };

bool clock_uses_cycles;
uint64_t clock_origin;
struct anchor clock_first_anchor;

void clock_start(void) {
  char source[32];
  small_file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
  clock_uses_cycles = strcmp(source, ARCH_CYCLE_CLOCK_SOURCE "\n") == 0;
  clock_restart();
}

void clock_restart(void) {
  clock_origin += clock_now() - ORIGIN_MARGIN_TICKS;
  clock_first_anchor = clock_anchor();
}

// The quickest of a few attempts, since the thread can be preempted between two clocks.
struct anchor clock_anchor(void) {
  struct anchor best = {0};
  ticks_t best_span = UINT64_MAX;
  for (int i = 0; i < ANCHOR_ATTEMPTS; i++) {
    ticks_t before = clock_now();
    uint64_t monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    uint64_t real_ns = clock_ns(CLOCK_REALTIME);
    ticks_t span = clock_now() - before;
    if (span < best_span) {
      best_span = span;
      best = (struct anchor){before + span / 2, monotonic_ns, real_ns};
    }
  }
  return best;
}

uint64_t clock_ticks_per_ms(void) {
  struct anchor now = clock_anchor();
  unsigned __int128 ticks = now.ticks - clock_first_anchor.ticks;
  return (uint64_t)(ticks * NS_PER_MS / (now.monotonic_ns - clock_first_anchor.monotonic_ns + 1));
}
