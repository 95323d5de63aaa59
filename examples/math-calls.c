// The damping factor is worked out again for every particle. C compilers leave such a call in the loop, as it
// may set errno. With -DFIXED it is worked out once for each step.
#include <math.h>
#include <stdio.h>

enum { PARTICLES = 2000, STEPS = 60000 };

static double velocity[PARTICLES];

static void damp(double dt, double tau) {
#ifdef FIXED
  double factor = exp(-dt / tau);
  for (int i = 0; i < PARTICLES; i++)
    velocity[i] = factor * velocity[i] + 1;
#else
  for (int i = 0; i < PARTICLES; i++)
    velocity[i] = exp(-dt / tau) * velocity[i] + 1; // FAULT
#endif
}

// Each particle drags the next one along.
static void drag(void) {
  for (int i = 1; i < PARTICLES; i++)
    velocity[i] = 0.9 * velocity[i] + 0.1 * velocity[i - 1];
}

int main(void) {
  for (int step = 0; step < STEPS; step++) {
    damp(0.01, 1 + step % 7);
    drag();
  }
  printf("velocity %.6g\n", velocity[PARTICLES / 2]);
  return 0;
}
