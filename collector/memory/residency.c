#include "memory/residency.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/compiler.h"

enum { PAGES_PER_RUN = 256, EXCLUSIVE_BIT = 56 };

RESET_BY_FORK static int page_map = -1;

struct pages pages_of(uintptr_t address, size_t size) {
  uintptr_t page_size = (uintptr_t)getpagesize();
  uintptr_t first = address / page_size;
  return (struct pages){first, (address + size - 1) / page_size - first + 1, page_size};
}

// ENOMEM means that the block has been unmapped. Where a sandbox refuses the call, all count as resident.
static size_t count_by_mincore(struct pages pages, size_t from, size_t count, uint8_t *flags) {
  if (syscall(SYS_mincore, (pages.first + from) * pages.size, count * pages.size, flags) != 0)
    return errno == ENOMEM ? 0 : count;
  size_t resident = 0;
  for (size_t i = 0; i < count; i++)
    resident += flags[i] & 1;
  return resident;
}

uint64_t residency_absent_bytes(const void *address, size_t size, uint64_t random) {
  uint8_t flags[PAGES_PER_RUN];
  struct pages pages = pages_of((uintptr_t)address, size);
  size_t count = pages.count < PAGES_PER_RUN ? pages.count : PAGES_PER_RUN;
  size_t resident = count_by_mincore(pages, random % (pages.count - count + 1), count, flags);
  return size - size * resident / count;
}

size_t residency_count(struct pages pages, size_t from, size_t count) {
  static uint64_t entries[PAGES_PER_CALL];
  size_t length = count * sizeof *entries;
  off_t offset = (off_t)((pages.first + from) * sizeof *entries);
  if (page_map < 0 || syscall(SYS_pread64, page_map, entries, length, offset) != (long)length)
    return count_by_mincore(pages, from, count, (uint8_t *)entries);
  size_t resident = 0;
  for (size_t i = 0; i < count; i++)
    resident += entries[i] >> EXCLUSIVE_BIT & 1;
  return resident;
}

void residency_open_page_map(void) {
  page_map = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
}

void residency_close_page_map(void) {
  if (page_map >= 0)
    close(page_map);
  page_map = -1;
}
