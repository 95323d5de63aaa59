// An allocator that a signal handler may enter at any moment. It keeps a list of free blocks for each size,
// and blocks signals while it changes one.
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// It serves one thread at a time. Each block starts a page after its header.
struct header {
  struct header *next;
  int bits;
};

enum { HEADER_SIZE = 4096, SIG_SET_MASK = 2 };

static struct header *free_blocks[64];

static uint64_t set_mask(uint64_t mask) {
  uint64_t previous = 0;
  syscall(SYS_rt_sigprocmask, SIG_SET_MASK, &mask, &previous, sizeof mask);
  return previous;
}

static struct header *header_of(void *block) {
  return (struct header *)((char *)block - HEADER_SIZE);
}

static void *allocate(size_t size) {
  int bits = 64 - __builtin_clzl(size | 1);
  uint64_t mask = set_mask(UINT64_MAX);
  struct header *header = free_blocks[bits];
  if (header)
    free_blocks[bits] = header->next;
  else
    header = mmap(NULL, HEADER_SIZE + ((size_t)1 << bits), PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  set_mask(mask);
  header->bits = bits;
  return (char *)header + HEADER_SIZE;
}

static void release(void *block) {
  if (!block)
    return;
  struct header *header = header_of(block);
  uint64_t mask = set_mask(UINT64_MAX);
  header->next = free_blocks[header->bits];
  free_blocks[header->bits] = header;
  set_mask(mask);
}

void *malloc(size_t size) {
  return allocate(size);
}

void free(void *block) {
  release(block);
}

void *calloc(size_t count, size_t size) {
  return memset(allocate(count * size), 0, count * size);
}

void *realloc(void *block, size_t size) {
  size_t capacity = block ? (size_t)1 << header_of(block)->bits : 0;
  void *moved = allocate(size);
  if (block)
    memcpy(moved, block, size < capacity ? size : capacity);
  release(block);
  return moved;
}
