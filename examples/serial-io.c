// Rank 0 writes every rank's part of a checkpoint, while the others wait. With -DFIXED each writes its own.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { CELLS = 1 << 18, STEPS = 200, COPIES = 8 };

static double field[CELLS];

// To keep the example short, the parts are all alike, so rank 0 needs no messages to get them.
static void save_part(int part) {
  char name[32];
  snprintf(name, sizeof name, "checkpoint.%d", part);
  int file = open(name, O_CREAT | O_WRONLY, 0644);
  for (int copy = 0; copy < COPIES; copy++)
    if (write(file, field, sizeof field) < 0) // FAULT
      MPI_Abort(MPI_COMM_WORLD, 1);
  close(file);
}

int main(int argc, char **argv) {
  int rank;
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int step = 0; step < STEPS; step++) {
    for (int i = 1; i < CELLS; i++)
      field[i] = 0.5 * field[i - 1] + 0.25 * field[i] + 1;
#ifdef FIXED
    save_part(rank);
#else
    for (int part = 0; rank == 0 && part < size; part++)
      save_part(part);
#endif
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (rank == 0)
    printf("field %.6g\n", field[CELLS / 2]);
  MPI_Finalize();
  return 0;
}
