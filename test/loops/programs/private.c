// Hot loops that hold the program's numbers and text in general registers, beside their addresses.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../../collector/programs/burn.h"

#define KERNEL __attribute__((noinline, optimize("no-tree-vectorize", "no-tree-loop-distribute-patterns")))

enum { COUNT = 4096 };

KERNEL void copy_wide(uint64_t *to, const uint64_t *from, long count) {
  for (long i = 0; i < count; i++)
    to[i] = from[i];
}

KERNEL void copy_narrow(uint32_t *to, const uint32_t *from, long count) {
  for (long i = 0; i < count; i++)
    to[i] = from[i];
}

KERNEL long search(const uint32_t *words, uint32_t wanted, long count) {
  long found = 0;
  for (long i = 0; i < count; i++)
    found += words[i] == wanted;
  return found;
}

KERNEL uint32_t checksum(const uint32_t *words, long count) {
  uint32_t state = 0;
  for (long i = 0; i < count; i++)
    state ^= words[i];
  return state;
}

KERNEL void count_letters(const unsigned char *text, long *counts, long count) {
  for (long i = 0; i < count; i++)
    counts[text[i]]++;
}

// The arguments are seconds for each loop, a number, and a word of four letters.
int main(int argc, char **argv) {
  double seconds = atof(argv[1]), number = atof(argv[2]);
  long count = COUNT + argc - 4;
  static double doubles[COUNT], other[COUNT];
  static float floats[COUNT];
  static uint32_t words[COUNT];
  static long counts[256];
  for (long i = 0; i < count; i++) {
    doubles[i] = number;
    floats[i] = (float)number;
    memcpy(&words[i], argv[3], sizeof *words);
  }

  volatile long result = 0;
#define REPEAT(call) FOR_CPU_SECONDS(seconds) for (int again = 0; again < 100; again++) call
  REPEAT(copy_wide((uint64_t *)other, (uint64_t *)doubles, count));
  REPEAT(copy_narrow((uint32_t *)other, (uint32_t *)floats, count));
  REPEAT(copy_narrow((uint32_t *)other, words, count));
  REPEAT(result += search(words + again % 2, words[0], count - 1));
  REPEAT(result += checksum(words + again % 2, count - 1));
  REPEAT(count_letters((unsigned char *)words, counts, count));
  return 0;
}
