// Each step sweeps three times through arrays that no cache holds. With -DFIXED one loop does all three.
#include <stdio.h>

enum { PARTICLES = 10000000, STEPS = 50 };

static double place[PARTICLES], speed[PARTICLES];

__attribute__((noinline)) static void leapfrog(double step) {
#ifdef FIXED
  for (int i = 0; i < PARTICLES; i++) {
    speed[i] -= step / 2 * place[i];
    place[i] += step * speed[i];
    speed[i] -= step / 2 * place[i];
  }
#else
  for (int i = 0; i < PARTICLES; i++)
    speed[i] -= step / 2 * place[i]; // FAULT
  for (int i = 0; i < PARTICLES; i++)
    place[i] += step * speed[i]; // FAULT
  for (int i = 0; i < PARTICLES; i++)
    speed[i] -= step / 2 * place[i]; // FAULT
#endif
}

int main(void) {
  for (int i = 0; i < PARTICLES; i++)
    place[i] = speed[i] = 1 + i % 3;
  for (int step = 0; step < STEPS; step++)
    leapfrog(0.01);
  printf("place %.6g\n", place[7]);
  return 0;
}
