// Stands in front of malloc and its kin, through which C++'s new, Fortran's allocate and NumPy also pass.
// Every call reaches the next allocator unchanged. Where nothing is sampled it does so by a tail call, so
// that a sanitizer sees the program as its caller.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "memory/allocator.h"
#include "memory/heap.h"

// Inlined into each wrapper, so the caller that it finds is the program.
ALWAYS_INLINE void *counted(struct heap_thread *own, void *address, size_t size) {
  unsigned stratum =
      strata_index(size, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa());
  bool is_due = strata_count(&own->strata, stratum);
  if (UNLIKELY(is_due || !address || blocks_may_hold(address)))
    heap_note_allocation(address, size, stratum, is_due, UNWIND_CALLER());
  return address;
}

#define ALLOCATE(size, function, ...)                                                                        \
  struct heap_thread *own = sampling_thread;                                                                 \
  if (!own)                                                                                                  \
    return allocator_next()->function(__VA_ARGS__);                                                          \
  return counted(own, next_allocator.function(__VA_ARGS__), size)

ALWAYS_INLINE size_t saturated_product(size_t count, size_t size) {
  size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

EXPORTED void *malloc(size_t size) {
  ALLOCATE(size, malloc, size);
}

EXPORTED void *calloc(size_t count, size_t size) {
  ALLOCATE(saturated_product(count, size), calloc, count, size);
}

EXPORTED void *memalign(size_t alignment, size_t size) {
  ALLOCATE(size, memalign, alignment, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  ALLOCATE(size, aligned_alloc, alignment, size);
}

EXPORTED void *valloc(size_t size) {
  ALLOCATE(size, valloc, size);
}

EXPORTED void *pvalloc(size_t size) {
  ALLOCATE(size, pvalloc, size);
}

EXPORTED int posix_memalign(void **address, size_t alignment, size_t size) {
  struct heap_thread *own = sampling_thread;
  if (!own)
    return allocator_next()->posix_memalign(address, alignment, size);
  int error = next_allocator.posix_memalign(address, alignment, size);
  if (error == 0 || error == ENOMEM)
    counted(own, error ? NULL : *address, size);
  return error;
}

EXPORTED void *realloc(void *address, size_t size) {
  struct heap_thread *own = sampling_thread;
  struct block *block = blocks_may_hold(address) ? heap_begin_free(address) : NULL;
  if (!own && !block)
    return allocator_next()->realloc(address, size);
  void *moved = next_allocator.realloc(address, size);
  if (block)
    heap_end_free(block, moved || size == 0);
  return own ? counted(own, moved, size) : moved;
}

RARE static void free_with_care(void *address) {
  struct block *block = heap_begin_free(address);
  if (block)
    heap_end_free(block, true);
  allocator_next()->free(address);
}

EXPORTED void free(void *address) {
  if (UNLIKELY(blocks_may_hold(address) || !LOAD(next_allocator.is_found)))
    free_with_care(address);
  else
    next_allocator.free(address);
}
