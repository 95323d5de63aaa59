// Each rank forks a child that works, and asks MPI for its rank. With an argument, the child is the rank.
#include <mpi.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../collector/programs/burn.h"

FRAME static void work(void) {
  burn(0.15);
}

int main(int argc, char **argv) {
  int rank = 0;
  int status = 0;
  if (argc > 1 && fork() != 0)
    return wait(&status) < 0 || status != 0;
  MPI_Init(&argc, &argv);
  if (fork() == 0) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work();
    _exit(0);
  }
  wait(&status);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}
