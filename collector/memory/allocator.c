#include "memory/allocator.h"

#include "core/compiler.h"
#include "loader/lookup.h"

#define STUB(type, function, parameters, ...)                                                                \
  static type first_##function parameters {                                                                  \
    allocator_find();                                                                                        \
    return next_allocator.function(__VA_ARGS__);                                                             \
  }

STUB(void *, malloc, (size_t size), size)
STUB(void *, calloc, (size_t count, size_t size), count, size)
STUB(void *, realloc, (void *block, size_t size), block, size)
STUB(void *, memalign, (size_t alignment, size_t size), alignment, size)
STUB(void *, aligned_alloc, (size_t alignment, size_t size), alignment, size)
STUB(int, posix_memalign, (void **block, size_t alignment, size_t size), block, alignment, size)
STUB(void *, valloc, (size_t size), size)
STUB(void *, pvalloc, (size_t size), size)

static void first_free(void *block) {
  allocator_find();
  next_allocator.free(block);
}

struct allocator next_allocator = {
    .malloc = first_malloc,
    .free = first_free,
    .calloc = first_calloc,
    .realloc = first_realloc,
    .memalign = first_memalign,
    .aligned_alloc = first_aligned_alloc,
    .posix_memalign = first_posix_memalign,
    .valloc = first_valloc,
    .pvalloc = first_pvalloc,
};

// A symbol that only that allocator defines.
static const char *const signatures[] = {
    [ALLOCATOR_GLIBC] = "gnu_get_libc_version",   [ALLOCATOR_JEMALLOC] = "mallctl",
    [ALLOCATOR_TCMALLOC] = "tc_malloc",           [ALLOCATOR_MIMALLOC] = "mi_malloc",
    [ALLOCATOR_TBBMALLOC] = "__TBB_malloc_proxy",
};

static struct definition next_definition(const char *name) {
  return lookup_from(lookup_own_object()->l_next, name);
}

#define FIND(function)                                                                                       \
  STORE(next_allocator.function, (__typeof__(next_allocator.function))next_definition(#function).address)

// Threads that get here together all store the same values.
RARE void allocator_find(void) {
  FIND(malloc);
  FIND(free);
  FIND(calloc);
  FIND(realloc);
  FIND(memalign);
  FIND(aligned_alloc);
  FIND(posix_memalign);
  FIND(valloc);
  FIND(pvalloc);
}

static const struct link_map *first_to_define(const char *name) {
  return lookup_from(_r_debug.r_map, name).object;
}

struct allocator_facts allocator_describe(void) {
  const struct link_map *own = lookup_own_object();
  const struct link_map *first = first_to_define("malloc");
  const struct link_map *allocator = first == own ? next_definition("malloc").object : first;
  struct allocator_facts facts = {.has_own_new = lookup_in(allocator, "_Znwm") != NULL};
  for (size_t kind = ALLOCATOR_GLIBC; kind < COUNT_OF(signatures); kind++)
    if (lookup_in(allocator, signatures[kind]))
      facts.kind = (enum allocator_kind)kind;

  // A sanitizer judges a block by who called malloc. And behind another malloc or free the wrappers may see
  // a block allocated but never freed, which would read as a leak.
  if (lookup_in(allocator, "__sanitizer_get_allocated_size"))
    facts.status = HEAP_SANITIZER;
  else if (first != own || first_to_define("free") != own)
    facts.status = HEAP_OWN_ALLOCATOR;
  return facts;
}
