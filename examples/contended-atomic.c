// Every thread adds its hits to one counter, atomically. With -DFIXED each counts its own, in a reduction.
#include <stdio.h>

enum { DARTS = 100000000 };

int main(void) {
  long hits = 0;
#ifdef FIXED
#pragma omp parallel for reduction(+ : hits)
#else
#pragma omp parallel for
#endif
  for (unsigned dart = 0; dart < DARTS; dart++) {
    unsigned long x = dart * 2654435769U >> 1, y = dart * 3242174889U >> 1;
    long is_inside = x * x + y * y < 1UL << 62;
#ifndef FIXED
#pragma omp atomic // FAULT
#endif
    hits += is_inside; // FAULT
  }
  printf("pi %.4f\n", 4.0 * (double)hits / DARTS);
  return 0;
}
