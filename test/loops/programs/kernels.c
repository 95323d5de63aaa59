// Loops whose strides, footprints and dependences are known. Each gets the same CPU time.
#include <stdlib.h>
#include <string.h>

#include "../../collector/programs/burn.h"

#define KERNEL __attribute__((noinline))

enum { SHORT = 1000, LONG = 1 << 20, ROWS = 500, COLUMNS = 600 };

KERNEL void triad(double *restrict a, const double *restrict b, double factor, long count) {
  for (long i = 0; i < count; i++)
    a[i] += factor * b[i];
}

KERNEL void columns(double *grid, long rows, long width) {
  for (long column = 0; column < width; column++)
    for (long row = 0; row < rows; row++)
      grid[row * width + column] += 1;
}

KERNEL void pointed_columns(double **row_of, int rows, int width) {
  for (int column = 0; column < width; column++)
    for (int row = 0; row < rows; row++)
      row_of[row][column] += 1;
}

KERNEL void gather(double *restrict a, const double *restrict b, const int *index, long count) {
  for (long i = 0; i < count; i++)
    a[i] += b[index[i]];
}

KERNEL double sum(const double *a, long count) {
  double total = 0;
  for (long i = 0; i < count; i++)
    total += a[i];
  return total;
}

KERNEL void smooth(double *a, long count) {
  for (long i = 1; i < count; i++)
    a[i] = 0.5 * (a[i] + a[i - 1]);
}

KERNEL void scale(double *restrict a, const double *restrict b, double divisor, long count) {
  for (long i = 0; i < count; i++)
    a[i] = b[i] / divisor;
}

// The constant length lets clang unroll it many times.
KERNEL void column_sums(double *restrict sums, const double *restrict grid, long width) {
  for (long column = 0; column < width; column++) {
    double total = 0;
    for (long row = 0; row < ROWS; row++)
      total += grid[row * width + column] * grid[row];
    sums[column] = total;
  }
}

KERNEL double grid_sum(const double *grid, long rows, long width) {
  double total = 0;
  for (long column = 0; column < width; column++)
    for (long row = 0; row < rows; row++)
      total += grid[row * width + column];
  return total;
}

KERNEL double largest(const double *a, long count) {
  double most = 0;
  for (long i = 0; i < count; i++)
    most = a[i] > most ? a[i] : most;
  return most;
}

static double *ones(long count) {
  double *array = malloc(count * sizeof *array);
  for (long i = 0; i < count; i++)
    array[i] = 1;
  return array;
}

// Both come from the command line, so that the compiler can't specialise a loop for them.
int main(int argc, char **argv) {
  double seconds = atof(argv[1]);
  long unknown = argc - 2;
  double *a = ones(LONG), *b = ones(LONG);
  int *index = malloc(LONG * sizeof *index);
  for (long i = 0; i < LONG; i++)
    index[i] = rand() % LONG;
  static double *row_of[ROWS];
  for (long row = 0; row < ROWS; row++)
    row_of[row] = b + row * COLUMNS;

  volatile double result = 0;
#define REPEAT(times, call) FOR_CPU_SECONDS(seconds) for (int again = 0; again < (times); again++) call
  REPEAT(1, triad(a, b, seconds, LONG + unknown));
  REPEAT(1, columns(a, ROWS + unknown, COLUMNS + unknown));
  REPEAT(1, pointed_columns(row_of, ROWS + unknown, COLUMNS + unknown));
  REPEAT(1, gather(a, b, index, LONG + unknown));
  REPEAT(100, result += sum(a + again, SHORT + unknown));
  REPEAT(100, smooth(a, SHORT + unknown));
  REPEAT(100, scale(a, b, seconds, SHORT + unknown));
  REPEAT(1, column_sums(a, b, COLUMNS + unknown));
  REPEAT(1, result += grid_sum(b + unknown * (long)result, ROWS + unknown, COLUMNS + unknown));
  REPEAT(100, result += largest(a + again, SHORT + unknown));
  return 0;
}
