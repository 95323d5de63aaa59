#pragma once

#include "mpi/mpi_thread.h"

// The place in the user's code that made this call, or NULL when memory ran out. `caller` is moved out of
// MPI's Fortran and C++ bindings to that place. A call through mpi4py is placed at its Python line.
struct site *sites_find(struct mpi_thread *mpi, const struct mpi_function *function, struct caller *caller);
