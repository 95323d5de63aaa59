// What the programs that use each I/O layer share. Each takes the number of blocks that a file gets, and
// prints "NAME SECONDS READ WRITTEN" for each file: the time that a clock gives its calls, and the bytes that
// they moved.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BLOCK_VALUES = 1 << 15, BLOCK_BYTES = BLOCK_VALUES * sizeof(double) };

static double block[BLOCK_VALUES];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#define TIMED(seconds, calls)                                                                                \
  do {                                                                                                       \
    double start = now();                                                                                    \
    calls;                                                                                                   \
    (seconds) += now() - start;                                                                              \
  } while (0)

static void check(int is_done, const char *what) {
  if (is_done)
    return;
  perror(what);
  exit(1);
}

// Work between the calls, which no file may be charged with.
static void compute(void) {
  for (int i = 1; i < BLOCK_VALUES; i++)
    block[i] = 0.5 * block[i - 1] + i;
}

static void print_file(const char *name, double seconds, long read, long written) {
  printf("%s %.6f %ld %ld\n", name, seconds, read, written);
}
