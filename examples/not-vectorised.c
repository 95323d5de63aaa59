// The distances between a spectrum and a library of them, all in the cache. No compiler vectorises the sum
// unasked, since that changes the order of its additions. The fix: -DFIXED -O3 -march=native -fopenmp-simd
#include <stdio.h>

enum { CHANNELS = 1024, SPECTRA = 32, SEARCHES = 40000 };

static float library[SPECTRA][CHANNELS], wanted[CHANNELS];

__attribute__((noinline)) static float distance(const float *a, const float *b, int count) {
  float sum = 0;
#ifdef FIXED
#pragma omp simd reduction(+ : sum)
#endif
  for (int i = 0; i < count; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]); // FAULT
  return sum;
}

int main(void) {
  for (int spectrum = 0; spectrum < SPECTRA; spectrum++)
    for (int i = 0; i < CHANNELS; i++)
      library[spectrum][i] = (float)((spectrum + i) % 5);
  double total = 0;
  for (int search = 0; search < SEARCHES; search++) {
    wanted[search % CHANNELS] += 1;
    for (int spectrum = 0; spectrum < SPECTRA; spectrum++)
      total += distance(library[spectrum], wanted, CHANNELS);
  }
  printf("total %.6g\n", total);
  return 0;
}
