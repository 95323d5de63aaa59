// A probe's file is opened and closed for every value that is added to it. With -DFIXED it stays open.
#include <stdio.h>

enum { STEPS = 120000, SUBSTEPS = 1200 };

static double advance(double level) {
  for (int substep = 0; substep < SUBSTEPS; substep++)
    level = 0.999 * level + substep;
  return level;
}

int main(void) {
  double level = 0;
  FILE *file = fopen("probe.dat", "wb");
  for (int step = 0; file && step < STEPS; step++) {
    level = advance(level);
    fwrite(&level, sizeof level, 1, file);
#ifndef FIXED
    fclose(file);                    // FAULT
    file = fopen("probe.dat", "ab"); // FAULT
#endif
  }
  if (!file) {
    perror("probe.dat");
    return 1;
  }
  fclose(file);
  printf("level %.6g\n", level);
  return 0;
}
