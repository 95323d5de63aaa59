// Reads the interpreter's memory. A sample can find it half-way through a change (3.12 publishes a frame
// before it fills it), so any pointer may be nonsense, and the kernel does the copying.
#pragma once

#include <string.h>

#include "python/interpreter.h"

enum { MAX_VIEW = 512, WINDOW_SIZE = 1024 };

enum access {
  ACCESS_CHECKED,
  // Of another thread's stack, through /proc. That thread may unmap a page at any moment, which safe_read
  // would not survive where process_vm_readv is forbidden.
  ACCESS_FROM_OUTSIDE,
  // Plain loads, for what the calling thread itself keeps alive. See call_site.c.
  ACCESS_DIRECT,
};

// A copy of some memory. A system call costs more than a kilobyte's copy, and neighbours are often wanted
// next.
struct window {
  struct range range;
  uint8_t bytes[WINDOW_SIZE];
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
  struct window frames, objects;
};

// False when the memory can't be read in this way. If true, reader_close must follow.
bool reader_open(struct reader *reader, const struct interpreter *python, enum access access);
void reader_close(struct reader *reader);

bool reader_copy(const struct reader *reader, void *copy, uintptr_t address, size_t length);
const uint8_t *reader_fill(const struct reader *reader, struct window *window, uintptr_t address,
                           size_t length);

// At most MAX_VIEW bytes, valid until the window's next use. NULL when they can't be read.
static inline const uint8_t *reader_view(const struct reader *reader, struct window *window,
                                         uintptr_t address, size_t length) {
  if (reader->access == ACCESS_DIRECT)
    return (const uint8_t *)address;
  if (range_holds(window->range, address) && length <= window->range.end - address)
    return window->bytes + (address - window->range.start);
  return reader_fill(reader, window, address, length);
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
  const uint8_t *view =
      structure ? reader_view(reader, &reader->objects, structure + offset, sizeof(uintptr_t)) : NULL;
  return view ? word_at(view, 0) : 0;
}
