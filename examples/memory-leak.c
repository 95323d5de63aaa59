// Rank 1 keeps a copy of its field at every step, and frees none. Past 300 MB it ends itself with SIGKILL, as
// the kernel's out-of-memory killer would at the job's limit. With -DFIXED each copy replaces the last.
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 250000, STEPS = 200, SWEEPS = 10, MAX_COPIES = 150 };

static double field[CELLS];
static double *volatile previous;
static int copies;

__attribute__((noinline)) static void keep_copy(void) {
#ifdef FIXED
  copies -= previous != NULL;
  free(previous);
#endif
  previous = malloc(sizeof field); // FAULT
  memcpy(previous, field, sizeof field);
  if (++copies > MAX_COPIES)
    raise(SIGKILL);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  double total = 0;
  for (int step = 0; step < STEPS; step++) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
      for (int cell = 0; cell < CELLS; cell++)
        field[cell] = sqrt(field[cell] + cell);
    if (rank == 1)
      keep_copy();
    MPI_Allreduce(&field[CELLS - 1], &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }

  if (rank == 0)
    printf("total %.6g\n", total);
  MPI_Finalize();
  return 0;
}
