// The allocator that the program would have called without the collector.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "memory/records.h"

struct allocator {
  void *(*malloc)(size_t size);
  void (*free)(void *block);
  void *(*calloc)(size_t count, size_t size);
  void *(*realloc)(void *block, size_t size);
  void *(*memalign)(size_t alignment, size_t size);
  void *(*aligned_alloc)(size_t alignment, size_t size);
  int (*posix_memalign)(void **block, size_t alignment, size_t size);
  void *(*valloc)(size_t size);
  void *(*pvalloc)(size_t size);
};

// Other libraries allocate before the collector's constructor has run. So until allocator_find has been
// called, each of these is a stub that calls it first.
extern struct allocator next_allocator;

void allocator_find(void);

struct allocator_facts {
  enum allocator_kind kind;
  enum heap_status status; // whether the wrappers may sample in front of it
  bool has_own_new;        // C++'s new then does not pass through malloc
};

struct allocator_facts allocator_describe(void);
