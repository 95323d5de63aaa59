// Builds chunks and records in memory. When memory runs out the buffer is marked as failed and takes no more.
#pragma once

#include <stdbool.h>

#include "core/clock.h"
#include "core/memory.h"
#include "unwind/unwind.h"
#include "writer/format.h"

struct buffer {
  struct growable block;
  size_t length;
  bool failed;
};

// Adds `length` bytes for the caller to fill, or returns NULL.
uint8_t *buffer_extend(struct buffer *buffer, size_t length);
void buffer_bytes(struct buffer *buffer, const void *bytes, size_t length);
void buffer_number(struct buffer *buffer, uint64_t value);
void buffer_numbers(struct buffer *buffer, const uint64_t *numbers, size_t count);
#define NUMBERS(buffer, ...)                                                                                 \
  buffer_numbers(buffer, (const uint64_t[]){__VA_ARGS__},                                                    \
                 sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void buffer_string(struct buffer *buffer, const void *bytes, size_t length);
void buffer_text(struct buffer *buffer, const char *text);
// A bit mask, as a string without its trailing zeros.
void buffer_mask(struct buffer *buffer, const void *mask, size_t length);
void buffer_frame(struct buffer *buffer, frame_t frame);

// Each begin returns a mark to hand to its end. A chunk with nothing in it is dropped.
size_t record_begin(struct buffer *buffer, enum record_kind kind);
void record_end(struct buffer *buffer, size_t mark);
// As record_end, but a record with no rows is dropped. Its kind is one byte.
void record_end_rows(struct buffer *buffer, size_t mark);
size_t chunk_begin(struct buffer *buffer);
void chunk_end(struct buffer *buffer, size_t mark, enum chunk_kind kind, uint32_t thread, ticks_t start,
               ticks_t end);

// Covers the header but for its checksum, then `payload_length` bytes.
uint32_t chunk_checksum(const struct chunk_header *header, const uint8_t *payload, size_t payload_length);

// A record of numbers alone.
void record_numbers(struct buffer *buffer, enum record_kind kind, const uint64_t *numbers, size_t count);
#define RECORD(buffer, kind, ...)                                                                            \
  record_numbers(buffer, kind, (const uint64_t[]){__VA_ARGS__},                                              \
                 sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

// How a signed number is stored.
static inline uint64_t zigzag(int64_t value) {
  return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}
