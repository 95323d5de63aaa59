// Reads the interpreter's memory. A sample can find it half-way through a change (3.12 publishes a frame
// before it fills it), so any pointer may be nonsense, and the kernel does the copying.
#pragma once

#include <string.h>
#include <sys/uio.h>

#include "python/interpreter.h"

enum { MAX_VIEW = 256, SMALLEST_PAGE = 4096, MAX_PIECES = 128, PIECE_INDEX_SIZE = 4 * MAX_PIECES };

enum access {
  ACCESS_CHECKED,
  // Of another thread's stack, through /proc. That thread may unmap a page at any moment, which safe_read
  // would not survive where process_vm_readv is forbidden.
  ACCESS_FROM_OUTSIDE,
  // Plain loads, for what the calling thread itself keeps alive. See call_site.c.
  ACCESS_DIRECT,
};

// Copies of the objects that a walk has read. Most of a stack is the same at the next walk, which therefore
// begins by copying them all afresh in one system call: that costs a quarter of one call for each.
struct pieces {
  size_t count, latest;
  struct range ranges[MAX_PIECES];
  bool was_used[MAX_PIECES];
  uint8_t index[PIECE_INDEX_SIZE]; // by the hash of a piece's start: its number plus 1
  struct iovec copies[MAX_PIECES], originals[MAX_PIECES];
  uint8_t bytes[MAX_PIECES][MAX_VIEW];
};

// A frame's callers lie beside it, so frames are copied a page at a time.
struct frame_page {
  struct range range;
  uint8_t bytes[SMALLEST_PAGE + MAX_VIEW];
};

// What was learnt of the last code object. It saves reads, since callers are often in the same file, and in a
// recursion the same function.
struct known_code {
  uintptr_t address, file, copies;
  uint64_t file_hash;
  uint32_t id;
  int64_t length, first_traceable;
};

// It serves one walk at a time.
struct reader {
  const struct interpreter *python;
  const struct layout *layout;
  enum access access;
  int descriptor;
  struct known_code last_code;
  struct range mapped_stack; // certainly mapped, so it needs no copy
  struct frame_page frames;
  struct pieces objects;
};

// False when the memory can't be read in this way. If true, reader_close must follow.
bool reader_open(struct reader *reader, const struct interpreter *python, enum access access,
                 struct range mapped_stack);
void reader_close(struct reader *reader);

bool reader_copy(const struct reader *reader, void *copy, uintptr_t address, size_t length);
const uint8_t *reader_copy_frame(struct reader *reader, uintptr_t address, size_t length);
const uint8_t *reader_copy_object(struct reader *reader, uintptr_t address, size_t length);

// Each gives at most MAX_VIEW bytes, which are valid until its next call, or NULL when they can't be read.
static inline const uint8_t *reader_frame(struct reader *reader, uintptr_t address, size_t length) {
  return reader->access == ACCESS_DIRECT ? (const uint8_t *)address
                                         : reader_copy_frame(reader, address, length);
}

static inline const uint8_t *reader_object(struct reader *reader, uintptr_t address, size_t length) {
  return reader->access == ACCESS_DIRECT ? (const uint8_t *)address
                                         : reader_copy_object(reader, address, length);
}

static inline uintptr_t word_at(const uint8_t *view, size_t offset) {
  uintptr_t word = 0;
  memcpy(&word, view + offset, sizeof word);
  return word;
}

static inline int32_t int_at(const uint8_t *view, size_t offset) {
  int32_t value = 0;
  memcpy(&value, view + offset, sizeof value);
  return value;
}

// The word at an offset in a structure; 0 when it can't be read.
static inline uintptr_t reader_word(struct reader *reader, uintptr_t structure, size_t offset) {
  const uint8_t *view = structure ? reader_object(reader, structure + offset, sizeof(uintptr_t)) : NULL;
  return view ? word_at(view, 0) : 0;
}
