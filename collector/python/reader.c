#include "python/reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/hash.h"
#include "unwind/safe_read.h"

static uint8_t *index_entry(struct pieces *pieces, uintptr_t address) {
  return &pieces->index[hash_mix(0, address) % PIECE_INDEX_SIZE];
}

// Those that the last walk did not use are dropped, and so are all from the first that has been unmapped.
__attribute__((noinline)) static void refresh_pieces(struct pieces *pieces) {
  size_t count = 0;
  for (size_t i = 0; i < pieces->count; i++) {
    if (!pieces->was_used[i])
      continue;
    struct range range = pieces->ranges[count] = pieces->ranges[i];
    pieces->copies[count] = (struct iovec){pieces->bytes[count], range.end - range.start};
    pieces->originals[count++] = (struct iovec){(void *)range.start, range.end - range.start};
  }
  pieces->count = safe_read_each(pieces->copies, pieces->originals, count);
  for (size_t i = 0; i < pieces->count; i++) {
    pieces->was_used[i] = false;
    *index_entry(pieces, pieces->ranges[i].start) = (uint8_t)(i + 1);
  }
}

bool reader_open(struct reader *reader, const struct interpreter *python, enum access access,
                 struct range mapped_stack) {
  reader->python = python;
  reader->layout = python->layout;
  reader->access = access;
  reader->last_code = (struct known_code){0};
  if (access == ACCESS_DIRECT)
    return true;
  reader->mapped_stack = mapped_stack;
  reader->frames.range = (struct range){0};
  if (access == ACCESS_CHECKED) {
    refresh_pieces(&reader->objects);
    return true;
  }
  reader->objects.count = 0;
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

static bool covers(struct range range, uintptr_t address, size_t length) {
  return range_holds(range, address) && length <= range.end - address;
}

static bool is_absurd(uintptr_t address, size_t length) {
  return address < SMALLEST_PAGE || address > INTPTR_MAX || length > MAX_VIEW;
}

// A copy may go on to the end of its page, but no further than was asked: the next may not be mapped.
static uintptr_t furthest_end(uintptr_t address, size_t length) {
  uintptr_t page_end = (address | (SMALLEST_PAGE - 1)) + 1;
  return address + length > page_end ? address + length : page_end;
}

__attribute__((noinline)) const uint8_t *reader_copy_frame(struct reader *reader, uintptr_t address,
                                                           size_t length) {
  struct frame_page *page = &reader->frames;
  if (covers(reader->mapped_stack, address, length))
    return (const uint8_t *)address;
  if (!covers(page->range, address, length)) {
    struct range range = {address & ~(uintptr_t)(SMALLEST_PAGE - 1), furthest_end(address, length)};
    page->range = (struct range){0};
    if (is_absurd(address, length) || !reader_copy(reader, page->bytes, range.start, range.end - range.start))
      return NULL;
    page->range = range;
  }
  return page->bytes + (address - page->range.start);
}

// When all are taken, the last is used again and again.
static bool add_piece(struct reader *reader, uintptr_t address, size_t length) {
  struct pieces *pieces = &reader->objects;
  if (is_absurd(address, length))
    return false;
  size_t number = pieces->count = pieces->count < MAX_PIECES ? pieces->count : MAX_PIECES - 1;
  uintptr_t end = furthest_end(address, length);
  end = end - address < MAX_VIEW ? end : address + MAX_VIEW;
  if (!reader_copy(reader, pieces->bytes[number], address, end - address))
    return false;
  pieces->ranges[number] = (struct range){address, end};
  *index_entry(pieces, address) = (uint8_t)++pieces->count;
  pieces->latest = number;
  return true;
}

static bool piece_covers(const struct pieces *pieces, size_t number, uintptr_t address, size_t length) {
  return number < pieces->count && covers(pieces->ranges[number], address, length);
}

// A string's characters are most often in the piece that was copied for its header.
__attribute__((noinline)) const uint8_t *reader_copy_object(struct reader *reader, uintptr_t address,
                                                            size_t length) {
  struct pieces *pieces = &reader->objects;
  if (covers(reader->mapped_stack, address, length))
    return (const uint8_t *)address;
  if (!piece_covers(pieces, pieces->latest, address, length)) {
    pieces->latest = (size_t)*index_entry(pieces, address) - 1;
    if (!piece_covers(pieces, pieces->latest, address, length) && !add_piece(reader, address, length))
      return NULL;
  }
  pieces->was_used[pieces->latest] = true;
  return pieces->bytes[pieces->latest] + (address - pieces->ranges[pieces->latest].start);
}
