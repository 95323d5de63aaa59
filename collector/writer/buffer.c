#include "writer/buffer.h"

#include <string.h>

#include "writer/varint.h"

enum { WORD_SIZE = sizeof(uint32_t) };

static uint8_t *at(const struct buffer *buffer, size_t position) {
  return (uint8_t *)buffer->block.data + position;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t length) {
  // The spare bytes let a record's length grow.
  if (!buffer->failed && !growable_reserve(&buffer->block, buffer->length + length + VARINT_MAX_SIZE))
    buffer->failed = true;
  if (buffer->failed)
    return NULL;
  buffer->length += length;
  return at(buffer, buffer->length - length);
}

void buffer_bytes(struct buffer *buffer, const void *bytes, size_t length) {
  uint8_t *room = buffer_extend(buffer, length);
  if (room && length)
    memcpy(room, bytes, length);
}

void buffer_numbers(struct buffer *buffer, const uint64_t *numbers, size_t count) {
  uint8_t *end = buffer_extend(buffer, count * VARINT_MAX_SIZE);
  if (!end)
    return;
  for (size_t i = 0; i < count; i++)
    end = varint_put(end, numbers[i]);
  buffer->length = (size_t)(end - at(buffer, 0));
}

void buffer_number(struct buffer *buffer, uint64_t value) {
  buffer_numbers(buffer, &value, 1);
}

void buffer_string(struct buffer *buffer, const void *bytes, size_t length) {
  buffer_number(buffer, length);
  buffer_bytes(buffer, bytes, length);
}

void buffer_text(struct buffer *buffer, const char *text) {
  buffer_string(buffer, text, strlen(text));
}

void buffer_mask(struct buffer *buffer, const void *mask, size_t length) {
  while (length > 0 && !((const uint8_t *)mask)[length - 1])
    length--;
  buffer_string(buffer, mask, length);
}

void buffer_frame(struct buffer *buffer, frame_t frame) {
  buffer_number(buffer, frame_module(frame));
  buffer_number(buffer, frame_address(frame));
}

size_t record_begin(struct buffer *buffer, enum record_kind kind) {
  buffer_number(buffer, kind);
  size_t mark = buffer->length;
  buffer_extend(buffer, 1);
  return mark;
}

void record_end(struct buffer *buffer, size_t mark) {
  if (!buffer->failed)
    buffer->length =
        (size_t)(varint_fill_length(at(buffer, mark), at(buffer, buffer->length)) - at(buffer, 0));
}

void record_end_rows(struct buffer *buffer, size_t mark) {
  if (buffer->length == mark + 1)
    buffer->length = mark - 1;
  else
    record_end(buffer, mark);
}

void record_numbers(struct buffer *buffer, enum record_kind kind, const uint64_t *numbers, size_t count) {
  size_t mark = record_begin(buffer, kind);
  buffer_numbers(buffer, numbers, count);
  record_end(buffer, mark);
}

static uint32_t add_words(uint32_t sum, const uint8_t *bytes, size_t length) {
  for (size_t i = 0; i < length; i += WORD_SIZE) {
    uint32_t word = 0;
    memcpy(&word, bytes + i, WORD_SIZE);
    sum = ((sum << 13 | sum >> 19) ^ word) * 0x9e3779b1U;
  }
  return sum;
}

uint32_t chunk_checksum(const struct chunk_header *header, const uint8_t *payload, size_t payload_length) {
  uint32_t sum = add_words(1, (const uint8_t *)header + WORD_SIZE, sizeof *header - WORD_SIZE);
  return add_words(sum, payload, payload_length);
}

size_t chunk_begin(struct buffer *buffer) {
  size_t mark = buffer->length;
  buffer_extend(buffer, sizeof(struct chunk_header));
  return mark;
}

void chunk_end(struct buffer *buffer, size_t mark, enum chunk_kind kind, uint32_t thread, ticks_t start,
               ticks_t end) {
  static const uint8_t padding[WORD_SIZE];
  size_t payload = mark + sizeof(struct chunk_header);
  size_t length = buffer->length - payload;
  buffer_bytes(buffer, padding, -length % WORD_SIZE);
  if (buffer->failed || length == 0) {
    buffer->length = mark;
    return;
  }
  struct chunk_header header = {0, (uint32_t)length, kind, thread, start, end};
  header.checksum = chunk_checksum(&header, at(buffer, payload), buffer->length - payload);
  memcpy(at(buffer, mark), &header, sizeof header);
}
