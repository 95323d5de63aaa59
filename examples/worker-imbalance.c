// A fork loop gives each worker an equal block of a triangle's rows, and the later rows are longer.
// With -DFIXED each worker takes the next row from a shared counter.
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 2, ROWS = 36000 };

static struct {
  int next_row;
  double sums[ROWS];
} * shared;

__attribute__((noinline)) static double relax_row(int row) {
  double sum = 0;
  for (int column = 0; column < row; column++)
    sum = 0.5 * sum + sqrt((double)row * column); // FAULT
  return sum;
}

static void work(int worker) {
#ifdef FIXED
  for (int row; (row = __atomic_fetch_add(&shared->next_row, 1, __ATOMIC_RELAXED)) < ROWS;)
#else
  for (int row = worker * ROWS / WORKERS; row < (worker + 1) * ROWS / WORKERS; row++)
#endif
    shared->sums[row] = relax_row(row);
}

int main(void) {
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (int worker = 0; worker < WORKERS; worker++) {
    if (fork() == 0) {
      work(worker);
      _exit(0);
    }
  }
  while (wait(NULL) > 0) {
  }

  double total = 0;
  for (int row = 0; row < ROWS; row++)
    total += shared->sums[row];
  printf("total %.6g\n", total);
  return 0;
}
