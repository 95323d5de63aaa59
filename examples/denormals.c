// A filter rings down after a pulse, until its state is too small for a normal number, and stays there. Many
// processors take a hundred times as long over those. With -DFIXED they are flushed to zero.
#include <stdio.h>
#ifdef FIXED
#include <pmmintrin.h>
#endif

enum { SAMPLES = 4000, BLOCKS = 40000 };

static double sound[SAMPLES];

__attribute__((noinline)) static double ring(double state) {
  for (int i = 0; i < SAMPLES; i++)
    sound[i] = state = 0.99 * state; // FAULT
  return state;
}

int main(void) {
#ifdef FIXED
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
  double state = 1;
  for (int block = 0; block < BLOCKS; block++)
    state = ring(state);
  printf("last %.6f\n", sound[7]);
  return 0;
}
