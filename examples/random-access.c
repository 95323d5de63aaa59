// Particles read the field in their cells, and are stored in no order. With -DFIXED they are in the cells'
// order.
#include <stdio.h>

enum { CELLS = 1 << 24, PARTICLES = 1 << 23, STEPS = 14 };

static double field[CELLS], speed[PARTICLES];
static int cell[PARTICLES];

__attribute__((noinline)) static void push(double step) {
  for (int particle = 0; particle < PARTICLES; particle++)
    speed[particle] += step * field[cell[particle]]; // FAULT
}

int main(void) {
  for (int i = 0; i < CELLS; i++)
    field[i] = i % 7;
  unsigned long random = 1;
  for (int particle = 0; particle < PARTICLES; particle++) {
    random = random * 6364136223846793005UL + 1442695040888963407UL;
#ifdef FIXED
    cell[particle] = 2 * particle + (int)(random >> 63);
#else
    cell[particle] = (int)(random >> 40);
#endif
    speed[particle] = 1;
  }
  for (int step = 0; step < STEPS; step++)
    push(0.1 * step);
  printf("speed %.6g\n", speed[7]);
  return 0;
}
