// C keeps a row's elements together, and the inner loop walks down a column. With -DFIXED the loops are
// swapped.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 3000, STEPS = 24 };

// The two grids may overlap, for all that a compiler knows, so it can't swap the loops itself.
__attribute__((noinline)) void warm(double *heat, const double *source, long side, double step) {
#ifdef FIXED
  for (long row = 0; row < side; row++)
    for (long column = 0; column < side; column++)
      heat[row * side + column] += step * source[row * side + column];
#else
  for (long column = 0; column < side; column++)
    for (long row = 0; row < side; row++)
      heat[row * side + column] += step * source[row * side + column]; // FAULT
#endif
}

int main(int argc, char **argv) {
  long side = argc > 1 ? atol(argv[1]) : SIDE;
  double *heat = malloc(side * side * sizeof *heat), *source = malloc(side * side * sizeof *source);
  for (long cell = 0; cell < side * side; cell++)
    heat[cell] = source[cell] = (double)cell;
  for (int step = 0; step < STEPS; step++)
    warm(heat, source, side, 0.1 * step);
  printf("heat %.6g\n", heat[7]);
  free(heat);
  free(source);
  return 0;
}
