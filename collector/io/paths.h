// Names the file that a system call is about. It only reads links in /proc, which takes no descriptor and
// never waits for the file's own file system. Safe in a signal handler, but for errno.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "io/calls.h"

// A longer path is cut.
enum { MAX_FILE_PATH = 1024 };

// Each fills `path`, which has room for MAX_FILE_PATH bytes, and returns its length: 0 when it is unknown.
// What is no file has a word in place of a path, such as `stdout`, `pipe` or `socket`.
size_t path_of_descriptor(pid_t tid, int descriptor, char *path);
size_t path_of_call(pid_t tid, struct file_call call, const uintptr_t *arguments, char *path);
