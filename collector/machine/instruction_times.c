// Times a few scalar instructions. Processors differ too much for a table: a subnormal multiplication takes
// 150 cycles on some, and 3 on others. Wide vectors are left alone, as they lower some processors' clocks.
#include "machine/instruction_times.h"

#include "core/clock.h"

#ifdef __x86_64__

enum { ROUNDS = 128, PER_ROUND = 8, TRIALS = 3 };

// Every exception masked, and subnormals kept. The thread has inherited the program's choices.
enum { DEFAULT_MXCSR = 0x1f80 };

// In assembly, so that no compiler or flag changes what is timed.
#define REPEAT(instructions, start, operand)                                                                 \
  do {                                                                                                       \
    double value = (start), scratch = 0;                                                                     \
    uint64_t number = 1, counter = 0, left = ROUNDS;                                                         \
    __asm__ volatile(                                                                                        \
        "1:\n.rept 8\n" instructions "\n.endr\ndec %[left]\njnz 1b"                                          \
        : [x] "+&x"(value), [t] "+&x"(scratch), [n] "+&r"(number), [m] "+m"(counter), [left] "+&r"(left)     \
        : [y] "x"(operand)                                                                                   \
        : "cc");                                                                                             \
  } while (0)

// Any other number than an instruction's runs nothing, which times the clock itself.
static void run(int instruction) {
  const double near_one = 1.0000001234567, subnormal = 1e-310;
  switch (instruction) {
  case TIME_OF_CYCLE:
    REPEAT("add %[n], %[n]", near_one, near_one);
    break;
  case LATENCY_OF_ADD:
    REPEAT("addsd %[y], %[x]", near_one, near_one);
    break;
  case LATENCY_OF_MULTIPLY:
    REPEAT("mulsd %[y], %[x]", near_one, near_one);
    break;
  case LATENCY_OF_DIVIDE:
    REPEAT("divsd %[y], %[x]", 3.3, near_one);
    break;
  case TIME_OF_DIVIDE:
    REPEAT("movapd %[x], %[t]\ndivsd %[y], %[t]", 3.3, near_one);
    break;
  case LATENCY_OF_SUBNORMAL_ADD:
    REPEAT("addsd %[y], %[x]", subnormal, 1e-315);
    break;
  case LATENCY_OF_SUBNORMAL_MULTIPLY:
    REPEAT("mulsd %[y], %[x]", subnormal, near_one);
    break;
  case TIME_OF_ATOMIC:
    REPEAT("lock addq %[n], %[m]", near_one, near_one);
    break;
  default:
    break;
  }
}

static uint64_t shortest_ns(int instruction) {
  uint64_t shortest = UINT64_MAX;
  for (int trial = 0; trial < TRIALS; trial++) {
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    run(instruction);
    uint64_t ns = clock_ns(CLOCK_MONOTONIC) - start;
    shortest = ns < shortest ? ns : shortest;
  }
  return shortest;
}

bool time_instructions(uint64_t picoseconds[TIMED_INSTRUCTIONS]) {
  unsigned inherited = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
  uint64_t clock_alone = shortest_ns(TIMED_INSTRUCTIONS);
  bool is_clock_fine = true;
  for (int i = 0; i < TIMED_INSTRUCTIONS; i++) {
    uint64_t ns = shortest_ns(i);
    is_clock_fine &= ns > 2 * clock_alone;
    picoseconds[i] = (ns - clock_alone) * 1000 / ((uint64_t)ROUNDS * PER_ROUND);
  }
  __builtin_ia32_ldmxcsr(inherited);
  return is_clock_fine;
}

#else

bool time_instructions(uint64_t picoseconds[TIMED_INSTRUCTIONS]) {
  (void)picoseconds;
  return false;
}

#endif
