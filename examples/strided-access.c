// C keeps a row's elements together, and the inner loop walks down a column. With -DFIXED the loops are
// swapped.
#include <stdio.h>

enum { ROWS = 3000, COLUMNS = 3000, STEPS = 12 };

static double heat[ROWS][COLUMNS], source[ROWS][COLUMNS];

__attribute__((noinline)) static void warm(double step) {
#ifdef FIXED
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      heat[row][column] += step * source[row][column];
#else
  for (int column = 0; column < COLUMNS; column++)
    for (int row = 0; row < ROWS; row++)
      heat[row][column] += step * source[row][column]; // FAULT
#endif
}

int main(void) {
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      heat[row][column] = source[row][column] = row + column;
  for (int step = 0; step < STEPS; step++)
    warm(0.1 * step);
  printf("heat %.6g\n", heat[7][9]);
  return 0;
}
