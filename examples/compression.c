// Every checkpoint goes through zlib, though the digits of a double hardly compress. With -DFIXED it is
// written as it is. Link with -lz.
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { CELLS = 100000, CHECKPOINTS = 25, STEPS = 40 };

static double state[CELLS];

static void advance(void) {
  for (int i = 1; i < CELLS; i++)
    state[i] = 3.9 * state[i - 1] * (1 - state[i - 1]);
  state[0] = state[CELLS - 1];
}

int main(void) {
#ifdef FIXED
  // "T" is zlib's mode for writing without compression.
  gzFile file = gzopen("checkpoints.dat", "wbT");
#else
  gzFile file = gzopen("checkpoints.dat.gz", "wb9");
#endif
  if (!file)
    return EXIT_FAILURE;
  state[0] = 0.3;
  for (int checkpoint = 0; checkpoint < CHECKPOINTS; checkpoint++) {
    for (int step = 0; step < STEPS; step++)
      advance();
    if (gzwrite(file, state, sizeof state) != sizeof state) // FAULT
      return EXIT_FAILURE;
  }
  printf("state %.6g\n", state[0]);
  return gzclose(file);
}
