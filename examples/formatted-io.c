// The wind is read from a text file at every step. With -DFIXED the file holds the numbers' bytes.
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 50000, STEPS = 100, SWEEPS = 30 };

static double wind[CELLS], tracer[CELLS];

static void make_input(FILE *file) {
  for (int i = 0; i < CELLS; i++) {
    double speed = 1.0 / (2 + i % 97);
#ifdef FIXED
    fwrite(&speed, sizeof speed, 1, file);
#else
    fprintf(file, "%.16e\n", speed);
#endif
  }
}

static int read_wind(FILE *file) {
  int count = 0;
  rewind(file);
#ifdef FIXED
  count = fread(wind, sizeof *wind, CELLS, file);
#else
  for (int i = 0; i < CELLS; i++)
    count += fscanf(file, "%lf", &wind[i]); // FAULT
#endif
  return count;
}

int main(void) {
  FILE *file = fopen("wind.dat", "w+");
  if (!file)
    return EXIT_FAILURE;
  make_input(file);
  tracer[0] = 1;
  for (int step = 0; step < STEPS; step++) {
    if (read_wind(file) != CELLS)
      return EXIT_FAILURE;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
      for (int i = 1; i < CELLS; i++)
        tracer[i] = wind[i] * tracer[i - 1] + 0.5;
  }
  printf("tracer %.6g\n", tracer[CELLS / 2]);
  return fclose(file);
}
