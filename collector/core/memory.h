// Memory straight from the kernel: the collector stays out of the program's heap and its allocator's locks.
// Everything comes zeroed, and is NULL when the kernel refuses.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);

// All that pages_allocate gives for this size.
size_t pages_round_up(size_t size);

// Zeroes any of the collector's memory. Whole pages go back to the kernel, so a large table that is mostly
// untouched, or shared with a forked child's parent, costs little.
void pages_clear(void *memory, size_t size);

// Gives `*place` its pages unless it has them, whichever thread asks first. False when it still has none.
bool pages_allocate_once(void **place, size_t size);

// A block that grows and keeps its content. Its address may change.
struct growable {
  void *data;
  size_t capacity;
};

void *growable_grow(struct growable *block, size_t size);
void growable_free(struct growable *block);

// A whole file as text, in the block. NULL when it can't be read.
char *growable_read_file(struct growable *block, const char *path);

static inline void *growable_reserve(struct growable *block, size_t size) {
  return size <= block->capacity ? block->data : growable_grow(block, size);
}

// Many small objects that never move and are freed together. One thread at a time.
struct arena {
  struct arena_block *newest;
  size_t used;
};

void *arena_allocate(struct arena *arena, size_t size);
void arena_free(struct arena *arena);
