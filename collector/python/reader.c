#include "python/reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "unwind/safe_read.h"

// A frame's callers lie below it, and a string's characters above its header.
enum { SMALLEST_PAGE = 4096, READ_AHEAD = 192 };

bool reader_open(struct reader *reader, const struct interpreter *python, enum access access) {
  reader->python = python;
  reader->layout = python->layout;
  reader->access = access;
  reader->last_code = (struct known_code){0};
  reader->frames.range = reader->objects.range = (struct range){0};
  if (access != ACCESS_FROM_OUTSIDE)
    return true;
  reader->descriptor = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
  return reader->descriptor >= 0;
}

void reader_close(struct reader *reader) {
  if (reader->access == ACCESS_FROM_OUTSIDE)
    close(reader->descriptor);
}

bool reader_copy(const struct reader *reader, void *copy, uintptr_t address, size_t length) {
  if (reader->access == ACCESS_FROM_OUTSIDE)
    return pread(reader->descriptor, copy, length, (off_t)address) == (ssize_t)length;
  return !length || safe_read(copy, address, length);
}

// It takes no page but those that are asked for, as their neighbours may not be mapped.
const uint8_t *reader_fill(const struct reader *reader, struct window *window, uintptr_t address,
                           size_t length) {
  window->range = (struct range){0};
  if (address < SMALLEST_PAGE || address > INTPTR_MAX || length > MAX_VIEW)
    return NULL;
  uintptr_t first_page = address & ~(uintptr_t)(SMALLEST_PAGE - 1);
  uintptr_t pages_end = (address + length + SMALLEST_PAGE - 1) & ~(uintptr_t)(SMALLEST_PAGE - 1);
  uintptr_t end = address + length + READ_AHEAD < pages_end ? address + length + READ_AHEAD : pages_end;
  uintptr_t start = end - WINDOW_SIZE > first_page ? end - WINDOW_SIZE : first_page;
  if (!reader_copy(reader, window->bytes, start, end - start))
    return NULL;
  window->range = (struct range){start, end};
  return window->bytes + (address - start);
}
