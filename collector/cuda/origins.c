#include "cuda/origins.h"

#include "core/compiler.h"
#include "core/memory.h"

// A correlation number over a site's id, by the number's low bits. CUPTI delivers the work long before the
// place is used again; if it does not, the work is counted without a site.
enum { ORIGINS = 1 << 19 };
static uint64_t *origins;

bool origins_start(void) {
  return pages_allocate_once((void **)&origins, ORIGINS * sizeof *origins);
}

void origins_note(uint32_t correlation, uint32_t site) {
  STORE(origins[correlation % ORIGINS], (uint64_t)correlation << 32 | site);
}

uint32_t origins_find(uint32_t correlation) {
  uint64_t origin = LOAD(origins[correlation % ORIGINS]);
  return origin >> 32 == correlation ? (uint32_t)origin : 0;
}
