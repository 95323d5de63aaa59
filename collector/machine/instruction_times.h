#pragma once

#include <stdbool.h>
#include <stdint.h>

// In the order of the record. A latency is of a chain in which each waits for the last; the others are of
// instructions that may overlap.
enum {
  TIME_OF_CYCLE,
  LATENCY_OF_ADD,
  LATENCY_OF_MULTIPLY,
  LATENCY_OF_DIVIDE,
  TIME_OF_DIVIDE,
  LATENCY_OF_SUBNORMAL_ADD,
  LATENCY_OF_SUBNORMAL_MULTIPLY,
  TIME_OF_ATOMIC,
  TIMED_INSTRUCTIONS
};

// Takes about 50 microseconds, in registers alone. It changes the calling thread's floating-point flags, so
// it is for the collector's own thread. False on a processor for which it has no code.
bool time_instructions(uint64_t picoseconds[TIMED_INSTRUCTIONS]);
