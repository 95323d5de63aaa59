// A gradient divides by the same spacing in every cell. A compiler may not multiply by the reciprocal
// instead, as the last bit can differ. With -DFIXED the source does.
#include <stdio.h>

enum { CELLS = 1000, STEPS = 400000 };

static double height[CELLS + 2], slope[CELLS], curvature[CELLS];

__attribute__((noinline)) static void differentiate(double spacing) {
#ifdef FIXED
  double per_length = 1 / spacing;
  for (int i = 0; i < CELLS; i++) {
    slope[i] = (height[i + 1] - height[i]) * per_length;
    curvature[i] = ((height[i + 2] - height[i + 1]) * per_length - slope[i]) * per_length;
  }
#else
  for (int i = 0; i < CELLS; i++) {
    slope[i] = (height[i + 1] - height[i]) / spacing;                                // FAULT
    curvature[i] = ((height[i + 2] - height[i + 1]) / spacing - slope[i]) / spacing; // FAULT
  }
#endif
}

int main(void) {
  double total = 0;
  for (int step = 0; step < STEPS; step++) {
    height[step % CELLS] += 1;
    differentiate(0.3 + 1e-9 * step);
    total += slope[7] + curvature[9];
  }
  printf("total %.6g\n", total);
  return 0;
}
