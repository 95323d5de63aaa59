// Programs test for optional functions by weak reference or dlsym: mpi4py does for all of MPI 4. Finding the
// collector's wrapper, they would call a function that their library lacks. So such wrappers are withdrawn.
#pragma once

#include <stdbool.h>

// Sets to null the weak references that reached the collector for a name that `is_absent` accepts.
void absent_clear_references(bool (*is_absent)(const char *name));

// Keeps the loader from finding one of the collector's functions from now on.
void absent_hide(const void *function);

// Whether it is a name of MPI, OpenMP, OpenACC, libaio or a recent glibc, which a process need not have.
bool absent_may_be_wrapped(const char *name);
