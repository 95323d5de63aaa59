// A solver, and the program that prepares its input, for serial-step.sh. With an argument it prepares that
// case, on one core and without MPI. Without one it solves, on all ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double relax(double x, long steps) {
  for (long step = 0; step < steps; step++)
    x = 3.7 * x * (1 - x);
  return x;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    printf("case %s: %.3f\n", argv[1], relax(0.1 + 0.1 * strtod(argv[1], NULL), 400000000));
    return 0;
  }

  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double own = relax(0.3 + 0.001 * rank, 300000000);
  double sum = 0;
  MPI_Reduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("solved: %.3f\n", sum);
  MPI_Finalize();
  return 0;
}
