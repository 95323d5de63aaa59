// The Python functions that have appeared in a stack: a copy of each one's name, file and line table, taken
// while its code object is alive. Any thread adds to them, without a lock, also in a signal handler.
#pragma once

#include "python/reader.h"

// In characters, but for the line table. Longer ones are cut.
enum { MAX_CODES = 65535, MAX_CODE_NAME = 512, MAX_CODE_FILE = 4096, MAX_LINE_TABLE = 1024 * 1024 };

// Python keeps a string as characters of 1, 2 or 4 bytes each.
struct code_text {
  uintptr_t address;
  uint32_t size, width;
};

// By its file. Only the choice of an MPI call's site needs it; whole stacks are judged by their reader.
enum code_origin {
  CODE_OF_USER,
  CODE_OF_LIBRARY,
  CODE_OF_BINDING, // mpi4py itself, or the import system, through which it starts MPI
};

struct code {
  uint64_t content_hash;
  struct code_text name, file, lines;
  int32_t first_line;
  uint16_t minor;
  enum code_origin origin;
  bool ready;
  bool written; // the writer's own
};

// Fills `reader->last_code`. False when there is no code object at that address.
bool codes_identify(struct reader *reader, uintptr_t address);

// In a forked child.
void codes_forget_all(void);

// Ids count from 1 to codes_count. NULL for one that is still being filled.
size_t codes_count(void);
struct code *codes_at(uint32_t id);
