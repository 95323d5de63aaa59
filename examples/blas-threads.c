// Each rank solves dense systems, and OpenBLAS starts a thread for every CPU in every rank. Link with
// -l:liblapack.so.3, and start a rank for each CPU.
//   faulty    mpirun --bind-to none ./a.out
//   fixed     the same, with OMP_NUM_THREADS=1
#include <mpi.h>
#include <stdio.h>

enum { N = 300, STEPS = 250 };

void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);

static double matrix[N][N], sources[N][N];

int main(int argc, char **argv) {
  const int n = N;
  int pivots[N], status = 0;
  double largest = 0;
  MPI_Init(&argc, &argv);
  for (int step = 0; step < STEPS && status == 0; step++) {
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) {
        matrix[i][j] = i == j ? N + step : 0.5;
        sources[i][j] = 1;
      }
    dgesv_(&n, &n, matrix[0], &n, pivots, sources[0], &n, &status);
    MPI_Allreduce(sources, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  printf("largest %.6g\n", largest);
  MPI_Finalize();
  return status;
}
