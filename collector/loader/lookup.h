// Finds a symbol in the loader's own tables. Unlike dlsym it takes no lock, allocates nothing, leaves dlerror
// alone and calls no other library, so it works inside malloc and before any constructor has run.
#pragma once

#include <link.h>

struct definition {
  const struct link_map *object;
  void *address; // NULL when there is none
};

// `name` in this object alone, or NULL. Any version will do: glibc's libc_malloc_debug has no default ones.
void *lookup_in(const struct link_map *object, const char *name);

// The same, as an entry of the object's symbol table.
const ElfW(Sym) * lookup_symbol(const struct link_map *object, const char *name);

// The first definition from `object` on. Objects loaded at the start are listed in the order in which the
// loader searches them. Later ones can be unloaded meanwhile, so ask only for what the C library defines.
struct definition lookup_from(const struct link_map *object, const char *name);

const struct link_map *lookup_own_object(void);
