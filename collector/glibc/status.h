// stat and fstat by system call: glibc's functions of these names are new in 2.33, and the collector must
// load under 2.28. On 64-bit processors the kernel's struct is glibc's.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int status_of_descriptor(int descriptor, struct stat *status) {
  return (int)syscall(SYS_fstat, descriptor, status);
}

static inline int status_of_path(const char *path, struct stat *status) {
  return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}
