// Each step allocates its array of fluxes and frees it. The allocator gives so large a block back to the
// kernel, which has to clear and map every page again at the next step. With -DFIXED the array is allocated
// once.
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 5000000, STEPS = 40 };

__attribute__((noinline)) static void advance(double *density, double *flux) {
  for (int cell = 0; cell < CELLS - 1; cell++)
    flux[cell] = 0.25 * (density[cell + 1] - density[cell]);
  for (int cell = 1; cell < CELLS - 1; cell++)
    density[cell] += flux[cell] - flux[cell - 1];
}

int main(void) {
  double *density = malloc(CELLS * sizeof *density), *flux = NULL;
  for (int cell = 0; cell < CELLS; cell++)
    density[cell] = cell % 100;

  for (int step = 0; step < STEPS; step++) {
    if (flux == NULL)
      flux = malloc(CELLS * sizeof *flux); // FAULT
    advance(density, flux);
#ifndef FIXED
    free(flux);
    flux = NULL;
#endif
  }
  printf("middle %.6g\n", density[CELLS / 2]);
  free(flux);
  free(density);
  return 0;
}
