#include "memory/blocks.h"

#include "core/memory.h"

enum { BUCKET_BITS = 15, BUCKET_SIZE = 8 };

// On a page boundary, so that a forked child can clear it without touching it.
_Alignas(4096) uint8_t blocks_filter[1 << FILTER_BITS];

// Entries are numbered from 1. They are handed out in order and reused, so few pages are ever touched.
static struct tables {
  uint16_t buckets[1 << BUCKET_BITS][BUCKET_SIZE];
  struct block blocks[MAX_BLOCKS + 1];
} * tables;

static size_t claimed_count, live_count;

// A Treiber stack of free entries. The first one's number is in the low bits, and above it a count of
// changes, so that a thread which was held up can't take an old state for the current one.
static uint64_t free_list;

static uint64_t free_list_after(uint64_t before, uint16_t first) {
  return ((before | UINT16_MAX) + 1) | first;
}

bool blocks_start(void) {
  tables = pages_allocate(sizeof *tables);
  return tables != NULL;
}

void blocks_forget_all(void) {
  if (!claimed_count)
    return;
  pages_clear(blocks_filter, sizeof blocks_filter);
  pages_clear(tables, pages_round_up(sizeof *tables));
  claimed_count = live_count = free_list = 0;
}

static struct block *take_entry(void) {
  for (uint64_t list = LOAD(free_list); (uint16_t)list; list = LOAD(free_list)) {
    struct block *block = &tables->blocks[(uint16_t)list];
    if (COMPARE_AND_SWAP(free_list, list, free_list_after(list, LOAD(block->next_free))))
      return block;
  }
  size_t number = FETCH_ADD(claimed_count, 1) + 1;
  return number <= MAX_BLOCKS ? &tables->blocks[number] : NULL;
}

struct block *blocks_claim(const void *address, size_t size, uint32_t count, size_t site, unsigned stratum) {
  struct block *block = take_entry();
  if (!block)
    return NULL;
  FETCH_ADD(live_count, 1);
  STORE(block->serial, block->serial + 1);
  STORE(block->size, size);
  STORE(block->count, count);
  STORE(block->site, (uint16_t)site);
  block->stratum = (uint16_t)stratum;
  STORE(block->address, (uintptr_t)address);
  return block;
}

static uint16_t *bucket_of(size_t hash) {
  return tables->buckets[hash >> (FILTER_BITS - BUCKET_BITS)];
}

bool blocks_link(struct block *block) {
  size_t hash = blocks_hash((const void *)block->address);
  uint16_t *bucket = bucket_of(hash);
  for (size_t i = 0; i < BUCKET_SIZE; i++) {
    if (COMPARE_AND_SWAP(bucket[i], 0, (uint16_t)(block - tables->blocks))) {
      FETCH_ADD(blocks_filter[hash], 1);
      return true;
    }
  }
  return false;
}

// Only the thread that owns an address asks for it, so no other can add or remove that entry meanwhile.
struct block *blocks_unlink(const void *address) {
  size_t hash = blocks_hash(address);
  uint16_t *bucket = bucket_of(hash);
  for (size_t i = 0; i < BUCKET_SIZE && address; i++) {
    uint16_t number = LOAD(bucket[i]);
    if (number && LOAD(tables->blocks[number].address) == (uintptr_t)address &&
        COMPARE_AND_SWAP(bucket[i], number, 0)) {
      FETCH_ADD(blocks_filter[hash], UINT8_MAX);
      return &tables->blocks[number];
    }
  }
  return NULL;
}

void blocks_release(struct block *block) {
  STORE(block->address, 0);
  FETCH_ADD(live_count, SIZE_MAX);
  uint64_t list = 0;
  do {
    list = LOAD(free_list);
    STORE(block->next_free, (uint16_t)list);
  } while (!COMPARE_AND_SWAP(free_list, list, free_list_after(list, (uint16_t)(block - tables->blocks))));
}

size_t blocks_live_count(void) {
  return LOAD(live_count);
}

size_t blocks_count(void) {
  size_t count = LOAD(claimed_count);
  return count < MAX_BLOCKS ? count : MAX_BLOCKS;
}

struct block *blocks_at(size_t index) {
  return &tables->blocks[index + 1];
}
