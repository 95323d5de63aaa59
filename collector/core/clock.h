// Time in ticks since the process began recording: the cycle counter's where the kernel itself trusts it,
// else monotonic nanoseconds. Readers convert ticks with the anchors in the recording.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "arch.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

typedef uint64_t ticks_t;

// One moment on three clocks.
struct anchor {
  ticks_t ticks;
  uint64_t monotonic_ns, real_ns;
};

extern bool clock_uses_cycles;
extern uint64_t clock_origin;
extern struct anchor clock_first_anchor;

// 0 when the clock can't be read, as for a thread that has gone.
static inline uint64_t clock_ns(clockid_t clock) {
  struct timespec time = {0};
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns) {
  return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline ticks_t clock_now(void) {
  return (clock_uses_cycles ? arch_cycles() / ARCH_CYCLES_A_TICK : clock_ns(CLOCK_MONOTONIC)) - clock_origin;
}

void clock_start(void);
// Counts from now, for a forked child.
void clock_restart(void);
struct anchor clock_anchor(void);

// Good to a part in a thousand once the process is a millisecond old.
uint64_t clock_ticks_per_ms(void);
