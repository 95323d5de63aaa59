#include "core/map.h"

#include <string.h>

#include "core/compiler.h"
#include "core/memory.h"

enum { FIRST_CAPACITY = 128, MAX_KEPT_CAPACITY = 1024 };

RARE static bool grow(struct map *map) {
  struct map larger = {.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY, .count = map->count};
  larger.entries = pages_allocate(larger.capacity * sizeof(struct map_entry));
  if (!larger.entries)
    return false;
  for (size_t i = 0; i < map->capacity; i++) {
    const struct map_entry *entry = &map->entries[i];
    if (entry->value)
      *map_slot(&larger, entry->first, entry->second) = *entry;
  }
  map_free(map);
  *map = larger;
  return true;
}

bool map_put(struct map *map, uint64_t first, uint64_t second, uintptr_t value) {
  if (map->count * 2 >= map->capacity && !grow(map))
    return false;
  struct map_entry *entry = map_slot(map, first, second);
  if (!entry->value)
    map->count++;
  *entry = (struct map_entry){first, second, value};
  return true;
}

void map_remove(struct map *map, uint64_t first, uint64_t second) {
  if (!map_get(map, first, second))
    return;
  size_t mask = map->capacity - 1;
  size_t hole = (size_t)(map_slot(map, first, second) - map->entries);
  // Later entries of the run move back, so that no look-up stops early at the hole.
  for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
    size_t home = map_home(map, map->entries[i].first, map->entries[i].second);
    if (((i - home) & mask) >= ((i - hole) & mask)) {
      map->entries[hole] = map->entries[i];
      hole = i;
    }
  }
  map->entries[hole].value = 0;
  map->count--;
}

void map_clear(struct map *map) {
  if (map->capacity > MAX_KEPT_CAPACITY)
    map_free(map);
  else if (map->count)
    memset(map->entries, 0, map->capacity * sizeof(struct map_entry));
  map->count = 0;
}

void map_free(struct map *map) {
  pages_free(map->entries, map->capacity * sizeof(struct map_entry));
  *map = (struct map){0};
}
