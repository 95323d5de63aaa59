// Picks out of an interrupted thread's state the values that its loop makes addresses from.
//
// Registers are the program's data, and no test of a value alone tells an index from a float or a short word.
// So this reads the machine code once round the loop, and keeps a value only if the loop uses it as an
// address, an index, a stride, a counter or a counter's bound. Outside a loop it keeps nothing. Safe in a
// signal handler, but for errno.
#pragma once

#include "sampler/x86.h"
#include "unwind/modules.h"

enum { MAX_PATH_LENGTH = 1536, MAX_PATH_JUMPS = 128, MAX_KEPT_VALUES = 48 };

// One way round the loop: from the sampled instruction back to it.
struct loop_path {
  size_t length;
  struct x86_instruction instructions[MAX_PATH_LENGTH];
  bool feeds_address[MAX_PATH_LENGTH], is_bound[MAX_PATH_LENGTH];
  // The jumps and targets that the search has met, and the branches whose other way it has yet to try.
  int32_t visited[MAX_PATH_JUMPS];
  struct {
    int32_t offset;
    uint32_t length;
  } forks[MAX_PATH_JUMPS];
};

struct interrupted {
  uintptr_t address;
  const uint64_t *registers; // by their x86.h numbers
  // Machine code round `address`, and the addresses that it has in the program.
  const uint8_t *code;
  struct range code_range;
  // NULL for a thread that has run on since, whose memory then says nothing either.
  const uint64_t (*lanes)[2]; // of the first 16 vector registers
  struct range stack;         // certainly mapped
};

struct kept_value {
  int64_t value;
  // A register's number, or for what an instruction loads, X86_REGISTER_COUNT plus its zigzag offset. A
  // byte further on is the distance between the first two elements of a gather.
  uint32_t place;
} __attribute__((packed));

// Returns how many it kept. `path` is scratch space.
size_t addresses_keep(const struct interrupted *state, struct loop_path *path, struct kept_value *kept);
