// The programs and libraries that have appeared in a stack. They are found on demand from the loader's own
// list, without its locks, so all of this but modules_start is safe in a signal handler.
//
// Nothing is told when a library is unloaded. Instead each look-up of one that could be checks that the
// module's fingerprint is still in memory, so a library loaded at the same address is never taken for the old
// one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_MODULES = 4096, MAX_SEGMENTS = 12, MAX_BUILD_ID = 32 };

struct range {
  uintptr_t start, end;
};

static inline bool range_holds(struct range range, uintptr_t address) {
  return address >= range.start && address < range.end;
}

struct module {
  bool ready, is_permanent;
  uint16_t id;
  uintptr_t bias;
  struct range code;
  struct range readable[MAX_SEGMENTS];
  uintptr_t eh_frame_header; // 0 when there is none
  uintptr_t dynamic;         // its dynamic section, or 0
  struct range fingerprinted;
  uint64_t fingerprint;
  const char *path;
  uint8_t build_id[MAX_BUILD_ID];
  uint8_t build_id_length;
};

void modules_start(void);

// The module whose code holds `address`, or NULL. It stays loaded only while that code is on the stack.
const struct module *modules_find(uintptr_t address);

bool modules_is_loaded(const struct module *module);

// Looks through all loaded libraries for a file name that starts with one of `prefixes`, which end with NULL.
// On success its path is in `path`, which has room for PATH_MAX bytes.
bool modules_find_loaded(const char *const *prefixes, char *path);

// For the writer. modules_at gives NULL for a slot that is still being filled.
size_t modules_count(void);
struct module *modules_at(size_t index);

// Forgets which addresses had no module, as a library may have been loaded there since.
void modules_retry_misses(void);
