// Each particle gets a new list for its neighbours, which is used for a moment and freed.
// With -DFIXED one list serves them all.
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 4096, STEPS = 4000, MAX_NEIGHBOURS = 400, NEIGHBOURS = 4 };

static double position[PARTICLES];

__attribute__((noinline)) static void find_neighbours(int particle, int *list) {
  for (int at = 0; at < NEIGHBOURS; at++)
    list[at] = (particle + 17 * (at + 1)) % PARTICLES;
}

int main(void) {
  int *list = NULL;
  position[0] = PARTICLES;
  for (int step = 0; step < STEPS; step++)
    for (int particle = 0; particle < PARTICLES; particle++) {
      if (list == NULL)
        list = calloc(MAX_NEIGHBOURS, sizeof *list); // FAULT
      find_neighbours(particle, list);
      double sum = 0;
      for (int at = 0; at < NEIGHBOURS; at++)
        sum += position[list[at]];
      position[particle] = sum / NEIGHBOURS + 1e-3;
#ifndef FIXED
      free(list);
      list = NULL;
#endif
    }
  printf("first %.6g\n", position[0]);
  free(list);
  return 0;
}
