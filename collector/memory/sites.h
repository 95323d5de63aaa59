// The call paths that allocate, each with its sums. Any thread adds to them, without a lock.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/thread.h"
#include "unwind/unwind.h"

enum { MAX_SITES = 8192, MAX_SITE_DEPTH = 128 };

// In place of a module: the frame holds a plain address, for the writer to look up.
enum { MODULE_NOT_LOOKED_UP = UINT16_MAX };

enum site_figure {
  // Since the start, added by the threads that allocate and free.
  SITE_SAMPLES,
  SITE_ALLOCATED_BYTES,
  SITE_ALLOCATIONS,
  SITE_FREED_BYTES,
  SITE_FREES,
  SITE_FRESH_BYTES,
  // Set by the census.
  SITE_LIVE_BYTES,
  SITE_PEAK_BYTES,
  SITE_FIGURE_COUNT,
};

// One stack, and one power of two of block size.
struct heap_site {
  uint64_t key;
  uint64_t figures[SITE_FIGURE_COUNT];
  const frame_t *frames; // innermost first; NULL until the site is ready
  uint16_t depth, size_class;
  // The writer's own.
  uint32_t node;
  uint64_t written[SITE_FIGURE_COUNT];
};

bool heap_sites_start(void);
// In a forked child.
void heap_sites_forget_all(void);

// The site of the call that the current thread is in. `scratch` has room for MAX_SITE_DEPTH frames. NULL when
// the table is full.
struct heap_site *heap_sites_find(const struct thread *thread, struct caller caller, size_t size,
                                  frame_t *scratch);

size_t heap_sites_count(void);
struct heap_site *heap_sites_at(size_t index);
size_t heap_sites_index(const struct heap_site *site);
