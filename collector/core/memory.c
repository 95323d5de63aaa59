#include "core/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/compiler.h"

enum { SMALLEST_BLOCK = 4096, ARENA_BLOCK_SIZE = 64 * 1024, ALIGNMENT = 16 };

struct arena_block {
  struct arena_block *older;
  size_t size;
};

// Raw system calls, since MPI transports hook mmap and munmap to track registered memory.
void *pages_allocate(size_t size) {
  int saved_errno = errno;
  void *pages =
      (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
  errno = saved_errno;
  return pages == MAP_FAILED ? NULL : pages;
}

void pages_free(void *pages, size_t size) {
  if (pages)
    syscall(SYS_munmap, pages, size);
}

size_t pages_round_up(size_t size) {
  return size + -size % (size_t)getpagesize();
}

void pages_clear(void *memory, size_t size) {
  size_t page_size = (size_t)getpagesize();
  size_t head = -(uintptr_t)memory % page_size;
  size_t whole = size > head ? (size - head) / page_size * page_size : 0;
  if (!whole || syscall(SYS_madvise, (char *)memory + head, whole, MADV_DONTNEED) != 0) {
    memset(memory, 0, size);
    return;
  }
  memset(memory, 0, head);
  memset((char *)memory + head + whole, 0, size - head - whole);
}

bool pages_allocate_once(void **place, size_t size) {
  void *pages = LOAD(*place) ? NULL : pages_allocate(size);
  if (pages && !COMPARE_AND_SWAP(*place, NULL, pages))
    pages_free(pages, size);
  return LOAD(*place) != NULL;
}

RARE void *growable_grow(struct growable *block, size_t size) {
  size_t capacity = block->capacity ? block->capacity : SMALLEST_BLOCK;
  while (capacity < size)
    capacity *= 2;
  void *data = pages_allocate(capacity);
  if (!data)
    return NULL;
  if (block->data)
    memcpy(data, block->data, block->capacity);
  growable_free(block);
  *block = (struct growable){data, capacity};
  return data;
}

void growable_free(struct growable *block) {
  pages_free(block->data, block->capacity);
  *block = (struct growable){0};
}

// Not by stdio. Its list of streams is the program's too, whose exit in a forked child would seek whichever
// of its own files has this thread's descriptor number.
char *growable_read_file(struct growable *block, const char *path) {
  enum { STEP = 65536 };
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return NULL;
  char *text = NULL;
  size_t length = 0;
  for (ssize_t count = 1; count > 0 && (text = growable_reserve(block, length + STEP + 1));) {
    count = read(descriptor, text + length, STEP);
    length += count > 0 ? (size_t)count : 0;
    text[length] = '\0';
  }
  close(descriptor);
  return text;
}

__attribute__((noinline)) void *arena_allocate(struct arena *arena, size_t size) {
  size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (!arena->newest || arena->used + size > arena->newest->size) {
    size_t block_size = sizeof(struct arena_block) + size + ARENA_BLOCK_SIZE;
    struct arena_block *block = pages_allocate(block_size);
    if (!block)
      return NULL;
    *block = (struct arena_block){arena->newest, block_size};
    *arena = (struct arena){block, sizeof *block};
  }
  void *object = (char *)arena->newest + arena->used;
  arena->used += size;
  return object;
}

void arena_free(struct arena *arena) {
  while (arena->newest) {
    struct arena_block *block = arena->newest;
    arena->newest = block->older;
    pages_free(block, block->size);
  }
}
