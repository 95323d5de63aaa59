#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

// Copies memory that may be unmapped, and returns false instead of crashing. Safe in a signal handler,
// but for errno.
bool safe_read(void *copy, uintptr_t address, size_t length);

// The same for several pieces, each as long as its copy. Returns how many it copied before one failed. Where
// process_vm_readv is forbidden that is none: probing is safe only for memory that is known to be in use.
size_t safe_read_each(const struct iovec *copies, const struct iovec *originals, size_t count);
