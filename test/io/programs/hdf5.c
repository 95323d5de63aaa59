// The bytes that are printed are the data's. The library adds a little of its own.
#include <hdf5.h>

#include "layers.h"

static void transfer(hid_t file, long number, hsize_t values, int is_read) {
  char name[32];
  snprintf(name, sizeof name, "step%ld", number);
  hid_t space = H5Screate_simple(1, &values, NULL);
  hid_t set = is_read
                  ? H5Dopen2(file, name, H5P_DEFAULT)
                  : H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  check((is_read ? H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, block)
                 : H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, block)) >= 0,
        name);
  H5Dclose(set);
  H5Sclose(space);
}

int main(int argc, char **argv) {
  long blocks = argc > 1 ? atol(argv[1]) : 0;
  double whole = 0;
  double half = 0;
  hid_t files[] = {H5Fcreate("whole.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT),
                   H5Fcreate("half.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)};
  for (long i = 0; i < blocks; i++) {
    compute();
    TIMED(whole, transfer(files[0], i, BLOCK_VALUES, 0));
    TIMED(half, transfer(files[1], i, BLOCK_VALUES / 2, 0));
  }
  for (long i = 0; i < blocks; i++)
    TIMED(whole, transfer(files[0], i, BLOCK_VALUES, 1));
  TIMED(whole, H5Fclose(files[0]));
  TIMED(half, H5Fclose(files[1]));
  print_file("whole.h5", whole, blocks * BLOCK_BYTES, blocks * BLOCK_BYTES);
  print_file("half.h5", half, 0, blocks * BLOCK_BYTES / 2);
  return 0;
}
