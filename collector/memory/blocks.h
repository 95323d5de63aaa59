// The sampled blocks that are live, by address. Nothing is stored in or beside the program's blocks, so any
// library may free one by any route. There is no lock: a signal handler or a fork can come at any point.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/compiler.h"

enum { MAX_BLOCKS = UINT16_MAX, FILTER_BITS = 18 };

struct block {
  uintptr_t address; // 0 when the entry is free
  uint64_t size;
  uint32_t count;  // the blocks that it stands for
  uint32_t serial; // changes each time that the entry is used
  uint16_t site, stratum, next_free;
  // The census's own: the pages found resident, and how many of those lie together at the start.
  uint32_t measured_serial, touched_pages, leading_pages;
};

// A counting Bloom filter with one hash: all that most calls of free look at.
extern uint8_t blocks_filter[1 << FILTER_BITS];

ALWAYS_INLINE size_t blocks_hash(const void *address) {
  return (uintptr_t)address * 0x9e3779b97f4a7c15U >> (64 - FILTER_BITS);
}

ALWAYS_INLINE bool blocks_may_hold(const void *address) {
  return __atomic_load_n(&blocks_filter[blocks_hash(address)], __ATOMIC_RELAXED) != 0;
}

bool blocks_start(void);
// In a forked child.
void blocks_forget_all(void);

// An entry passes through these in turn. Between claim and release the census counts it, and between link
// and unlink it can be found by its address. Each of the first three may fail.
struct block *blocks_claim(const void *address, size_t size, uint32_t count, size_t site, unsigned stratum);
bool blocks_link(struct block *block);
struct block *blocks_unlink(const void *address);
void blocks_release(struct block *block);

size_t blocks_live_count(void);

// For the census: every entry that was ever used.
size_t blocks_count(void);
struct block *blocks_at(size_t index);
