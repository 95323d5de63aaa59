// A solver takes a private communicator for every call, and frees it again. With -DFIXED it keeps one.
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 10000, STEPS = 10000 };

static double field[CELLS];

static double solve(MPI_Comm own) {
  double residual;
  for (int i = 1; i < CELLS; i++)
    field[i] = (field[i - 1] + field[i] + 1) * 0.25;
  MPI_Allreduce(&field[CELLS - 1], &residual, 1, MPI_DOUBLE, MPI_MAX, own);
  return residual;
}

int main(int argc, char **argv) {
  double residual = 0;
  MPI_Comm own;
  MPI_Init(&argc, &argv);
#ifdef FIXED
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  for (int step = 0; step < STEPS; step++)
    residual = solve(own);
  MPI_Comm_free(&own);
#else
  for (int step = 0; step < STEPS; step++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &own); // FAULT
    residual = solve(own);
    MPI_Comm_free(&own);
  }
#endif
  printf("residual %.6g\n", residual);
  MPI_Finalize();
  return 0;
}
