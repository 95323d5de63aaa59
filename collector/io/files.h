// The files that samples have found in use. For the writer thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "io/records.h"
#include "writer/buffer.h"

// Gives a path its id, and writes its record the first time.
uint32_t files_find(struct buffer *facts, char *path, size_t length);

// The same for a path on which a call failed. It is FILE_UNKNOWN until that has been seen several times.
uint32_t files_find_missing(struct buffer *facts, char *path, size_t length);

// Notes that a read or write ended at `offset`. False when it is no further than the last one that was seen,
// so that some part of the file is used more than once, or out of order.
bool files_advance(uint32_t file, enum file_operation operation, uint64_t offset);

// Writes the sizes of the files that were read or written.
void files_write_sizes(struct buffer *facts);
