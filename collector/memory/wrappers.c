// Stands in front of malloc and its kin, through which C++'s new, Fortran's allocate and NumPy also pass.
// Every call reaches the next allocator unchanged. Unless it is sampled, it does so by a tail call: that
// is quicker, and a sanitizer sees the program as its caller.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "memory/allocator.h"
#include "memory/heap.h"

// An allocation that has been counted in its stratum.
struct counted {
  unsigned stratum;
  bool is_due;
};

// This and `checked` are inlined into each wrapper, so the caller that they find is the program.
ALWAYS_INLINE struct counted count_allocation(struct heap_thread *own, size_t size) {
  unsigned stratum =
      strata_index(size, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa());
  return (struct counted){stratum, strata_count(&own->strata, stratum)};
}

ALWAYS_INLINE void *checked(void *address, size_t size, struct counted counted) {
  if (counted.is_due || !address || blocks_may_hold(address))
    heap_note_allocation(address, size, counted.stratum, counted.is_due, UNWIND_CALLER());
  return address;
}

// The wrappers reach these two by a tail call, and so need no frame of their own.
__attribute__((noinline)) static void *allocate_checked(size_t size, struct counted counted,
                                                        void *(*function)(size_t)) {
  return checked(function(size), size, counted);
}

__attribute__((noinline)) static void *allocate_checked_2(size_t first, size_t second, size_t size,
                                                          struct counted counted,
                                                          void *(*function)(size_t, size_t)) {
  return checked(function(first, second), size, counted);
}

#define ALLOCATE(size, function, with_check, ...)                                                            \
  struct heap_thread *own = sampling_thread;                                                                 \
  if (UNLIKELY(!own))                                                                                        \
    return next_allocator.function(__VA_ARGS__);                                                             \
  struct counted counted = count_allocation(own, size);                                                      \
  if (UNLIKELY(counted.is_due || LOAD(heap_checks_every_result)))                                            \
    return with_check;                                                                                       \
  return next_allocator.function(__VA_ARGS__)

#define ALLOCATE_1(function, size)                                                                           \
  ALLOCATE(size, function, allocate_checked(size, counted, next_allocator.function), size)
#define ALLOCATE_2(function, first, second, size)                                                            \
  ALLOCATE(size, function, allocate_checked_2(first, second, size, counted, next_allocator.function), first, \
           second)

ALWAYS_INLINE size_t saturated_product(size_t count, size_t size) {
  size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

EXPORTED void *malloc(size_t size) {
  ALLOCATE_1(malloc, size);
}

EXPORTED void *calloc(size_t count, size_t size) {
  ALLOCATE_2(calloc, count, size, saturated_product(count, size));
}

EXPORTED void *memalign(size_t alignment, size_t size) {
  ALLOCATE_2(memalign, alignment, size, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  ALLOCATE_2(aligned_alloc, alignment, size, size);
}

EXPORTED void *valloc(size_t size) {
  ALLOCATE_1(valloc, size);
}

EXPORTED void *pvalloc(size_t size) {
  ALLOCATE_1(pvalloc, size);
}

EXPORTED int posix_memalign(void **address, size_t alignment, size_t size) {
  struct heap_thread *own = sampling_thread;
  if (!own)
    return next_allocator.posix_memalign(address, alignment, size);
  int error = next_allocator.posix_memalign(address, alignment, size);
  if (error == 0 || error == ENOMEM)
    checked(error ? NULL : *address, size, count_allocation(own, size));
  return error;
}

EXPORTED void *realloc(void *address, size_t size) {
  struct heap_thread *own = sampling_thread;
  struct block *block = blocks_may_hold(address) ? heap_begin_free(address) : NULL;
  if (!own && !block)
    return next_allocator.realloc(address, size);
  void *moved = next_allocator.realloc(address, size);
  if (block)
    heap_end_free(block, moved || size == 0);
  return own ? checked(moved, size, count_allocation(own, size)) : moved;
}

RARE static void free_with_care(void *address) {
  struct block *block = heap_begin_free(address);
  if (block)
    heap_end_free(block, true);
  next_allocator.free(address);
}

EXPORTED void free(void *address) {
  if (UNLIKELY(blocks_may_hold(address)))
    free_with_care(address);
  else
    next_allocator.free(address);
}
