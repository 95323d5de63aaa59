// The bytes that are printed are the data's. The library adds a little of its own.
#include <netcdf.h>

#include "layers.h"

static int create(const char *name, int format) {
  int file;
  int dimensions[2];
  int variable;
  check(nc_create(name, format, &file) == NC_NOERR, name);
  nc_set_fill(file, NC_NOFILL, NULL);
  nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
  nc_def_dim(file, "x", BLOCK_VALUES, &dimensions[1]);
  nc_def_var(file, "field", NC_DOUBLE, 2, dimensions, &variable);
  nc_enddef(file);
  return file;
}

int main(int argc, char **argv) {
  long blocks = argc > 1 ? atol(argv[1]) : 0;
  double classic = 0;
  double chunked = 0;
  int files[] = {create("classic.nc", NC_64BIT_OFFSET), create("chunked.nc", NC_NETCDF4)};
  for (long i = 0; i < blocks; i++) {
    size_t first[] = {(size_t)i, 0};
    size_t count[] = {1, BLOCK_VALUES};
    compute();
    TIMED(classic, check(nc_put_vara_double(files[0], 0, first, count, block) == NC_NOERR, "classic.nc"));
    TIMED(chunked, check(nc_put_vara_double(files[1], 0, first, count, block) == NC_NOERR, "chunked.nc"));
  }
  TIMED(classic, nc_close(files[0]));
  TIMED(chunked, nc_close(files[1]));
  print_file("classic.nc", classic, 0, blocks * BLOCK_BYTES);
  print_file("chunked.nc", chunked, 0, blocks * BLOCK_BYTES);
  return 0;
}
