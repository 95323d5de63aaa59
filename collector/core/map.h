// A hash table from two words to one non-zero word. One thread at a time. A zeroed struct is an empty map.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
  uint64_t first, second;
  uintptr_t value; // 0 in an empty slot
};

struct map {
  struct map_entry *entries;
  size_t capacity; // a power of two
  size_t count;
};

static inline size_t map_home(const struct map *map, uint64_t first, uint64_t second) {
  uint64_t mixed = first * 0x9e3779b97f4a7c15U + second * 0xd6e8feb86659fd93U;
  return mixed >> (64 - __builtin_ctzl(map->capacity));
}

// The slot that holds the key, or the empty one where it belongs. The map must have slots.
static inline struct map_entry *map_slot(const struct map *map, uint64_t first, uint64_t second) {
  for (size_t i = map_home(map, first, second);; i = (i + 1) & (map->capacity - 1)) {
    struct map_entry *entry = &map->entries[i];
    if (!entry->value || (entry->first == first && entry->second == second))
      return entry;
  }
}

// 0 when the key is absent.
static inline uintptr_t map_get(const struct map *map, uint64_t first, uint64_t second) {
  return map->count ? map_slot(map, first, second)->value : 0;
}

// False when memory ran out.
bool map_put(struct map *map, uint64_t first, uint64_t second, uintptr_t value);
void map_remove(struct map *map, uint64_t first, uint64_t second);
// Keeps its memory, unless that is large.
void map_clear(struct map *map);
void map_free(struct map *map);
