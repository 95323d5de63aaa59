// Each rank multiplies matrices with whichever BLAS it finds. Link with -l:libblas.so.3. On Debian, with B
// for /usr/lib/x86_64-linux-gnu:
//   faulty    LD_LIBRARY_PATH=$B/blas mpirun -np 2 ./a.out
//   fixed     LD_LIBRARY_PATH=$B/openblas-pthread OMP_NUM_THREADS=1 mpirun -np 2 ./a.out
#include <mpi.h>
#include <stdio.h>

enum { N = 400, STEPS = 30 };

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *);

static double transition[N * N], before[N * N], after[N * N];

int main(int argc, char **argv) {
  const int n = N;
  const double one = 1, zero = 0;
  double *from = before, *to = after, largest = 0;
  MPI_Init(&argc, &argv);
  for (int i = 0; i < N * N; i++) {
    transition[i] = 1.0 / N;
    before[i] = 1 + i % 7;
  }

  for (int step = 0; step < STEPS; step++) {
    dgemm_("N", "N", &n, &n, &n, &one, transition, &n, from, &n, &zero, to, &n); // FAULT
    MPI_Allreduce(to, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    double *spare = from;
    from = to;
    to = spare;
  }

  printf("largest %.6g\n", largest);
  MPI_Finalize();
  return 0;
}
