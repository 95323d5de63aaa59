// Each rank prints its own figures. The ranks' blocks take turns in one file, and each also has a file of its
// own.
#include <mpi.h>

#include "layers.h"

int main(int argc, char **argv) {
  int rank;
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long blocks = atol(argv[1]) / size;
  double shared_seconds = 0;
  double own_seconds = 0;
  char name[32];
  snprintf(name, sizeof name, "own%d.dat", rank);
  MPI_File shared;
  MPI_File own;
  int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
  TIMED(shared_seconds, MPI_File_open(MPI_COMM_WORLD, "shared.dat", mode, MPI_INFO_NULL, &shared));
  TIMED(own_seconds, MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &own));
  for (long i = 0; i < blocks; i++) {
    MPI_Offset offset = (i * size + rank) * BLOCK_BYTES;
    compute();
    TIMED(shared_seconds,
          MPI_File_write_at_all(shared, offset, block, BLOCK_VALUES, MPI_DOUBLE, MPI_STATUS_IGNORE));
    TIMED(own_seconds, MPI_File_write(own, block, BLOCK_VALUES, MPI_DOUBLE, MPI_STATUS_IGNORE));
  }
  for (long i = 0; i < blocks; i++)
    TIMED(own_seconds,
          MPI_File_read_at(own, i * BLOCK_BYTES, block, BLOCK_VALUES, MPI_DOUBLE, MPI_STATUS_IGNORE));
  TIMED(shared_seconds, MPI_File_close(&shared));
  TIMED(own_seconds, MPI_File_close(&own));
  print_file("shared.dat", shared_seconds, 0, blocks * BLOCK_BYTES);
  print_file(name, own_seconds, blocks * BLOCK_BYTES, blocks * BLOCK_BYTES);
  MPI_Finalize();
  return 0;
}
