#include "loader/lookup.h"

#include <stdbool.h>
#include <stddef.h>

#include "loader/dynamic.h"

static const void *table_of(const struct link_map *object, ElfW(Sxword) tag) {
  return dynamic_value(object->l_ld, tag) ? dynamic_address(object->l_ld, tag, object->l_addr) : NULL;
}

// Not strcmp: a sanitizer stands in front of that, and allocates before its own one works.
static bool is_same_text(const char *first, const char *second) {
  for (; *first == *second; first++, second++)
    if (!*first)
      return true;
  return false;
}

static const ElfW(Sym) * match(const struct link_map *object, uint32_t index, const char *name) {
  const ElfW(Sym) *symbol = (const ElfW(Sym) *)table_of(object, DT_SYMTAB) + index;
  const char *names = table_of(object, DT_STRTAB);
  bool is_defined = symbol->st_shndx != SHN_UNDEF && symbol->st_value != 0;
  return is_defined && is_same_text(names + symbol->st_name, name) ? symbol : NULL;
}

static const ElfW(Sym) *
    search_gnu_table(const struct link_map *object, const uint32_t *table, const char *name) {
  uint32_t hash = 5381;
  for (const char *letter = name; *letter; letter++)
    hash = hash * 33 + (uint8_t)*letter;
  uint32_t bucket_count = table[0];
  uint32_t first_index = table[1];
  const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
  const uint32_t *hashes = buckets + bucket_count;
  for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
    const ElfW(Sym) *symbol = match(object, index, name);
    if (symbol || hashes[index - first_index] & 1) // the low bit ends a chain
      return symbol;
  }
  return NULL;
}

// The older System V table gives the number of symbols. It is rare, so they are simply tried in turn.
static const ElfW(Sym) * search_all(const struct link_map *object, uint32_t count, const char *name) {
  const ElfW(Sym) *symbol = NULL;
  for (uint32_t index = 1; index < count && !symbol; index++)
    symbol = match(object, index, name);
  return symbol;
}

const ElfW(Sym) * lookup_symbol(const struct link_map *object, const char *name) {
  const uint32_t *gnu_table = table_of(object, DT_GNU_HASH);
  const uint32_t *old_table = table_of(object, DT_HASH);
  if (gnu_table)
    return search_gnu_table(object, gnu_table, name);
  return old_table ? search_all(object, old_table[1], name) : NULL;
}

void *lookup_in(const struct link_map *object, const char *name) {
  const ElfW(Sym) *symbol = lookup_symbol(object, name);
  if (!symbol)
    return NULL;
  void *address = (void *)(object->l_addr + symbol->st_value);
  // An indirect function is the address that its resolver returns. 0 offers it no processor features.
  return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(uint64_t))address)(0) : address;
}

struct definition lookup_from(const struct link_map *object, const char *name) {
  for (; object; object = object->l_next) {
    void *address = lookup_in(object, name);
    if (address)
      return (struct definition){object, address};
  }
  return (struct definition){0};
}

const struct link_map *lookup_own_object(void) {
  const struct link_map *object = _r_debug.r_map;
  while (object && object->l_ld != _DYNAMIC)
    object = object->l_next;
  return object;
}
