// A queue of bytes from one thread (or its signal handler) to the writer thread. Pushing never waits.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/compiler.h"
#include "writer/wake.h"

struct ring {
  uint8_t *data;
  size_t size; // a power of two
  uint64_t pushed, popped;
  uint64_t dropped; // pushes that found no room
};

// Queues all the bytes or none. Safe in a signal handler.
static inline bool ring_push(struct ring *ring, const void *bytes, size_t length) {
  size_t queued = ring->pushed - LOAD(ring->popped);
  if (UNLIKELY(queued + length > ring->size)) {
    INCREASE(ring->dropped, 1);
    return false;
  }
  size_t start = ring->pushed & (ring->size - 1);
  size_t before_wrap = ring->size - start;
  memcpy(ring->data + start, bytes, length < before_wrap ? length : before_wrap);
  if (UNLIKELY(length > before_wrap))
    memcpy(ring->data, (const uint8_t *)bytes + before_wrap, length - before_wrap);
  STORE(ring->pushed, ring->pushed + length);

  size_t eighth = ring->size / 8;
  if (UNLIKELY(((queued + length) ^ queued) >= eighth)) // crossed a multiple of an eighth
    writer_wake();
  return true;
}

static inline size_t ring_length(const struct ring *ring) {
  return LOAD(ring->pushed) - ring->popped;
}

// `length` is at most ring_length.
static inline void ring_pop(struct ring *ring, void *bytes, size_t length) {
  size_t start = ring->popped & (ring->size - 1);
  size_t before_wrap = ring->size - start;
  memcpy(bytes, ring->data + start, length < before_wrap ? length : before_wrap);
  if (length > before_wrap)
    memcpy((uint8_t *)bytes + before_wrap, ring->data, length - before_wrap);
  STORE(ring->popped, ring->popped + length);
}
