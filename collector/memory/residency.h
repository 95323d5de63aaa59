// Asks the kernel which of a block's pages are resident. It reads none of them, so it is safe on a block that
// has just been freed.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PAGES_PER_CALL = 4096 };

struct pages {
  uintptr_t first, count, size;
};

struct pages pages_of(uintptr_t address, size_t size);

// An estimate of a block's bytes that are not resident, from one run of pages that `random` places.
uint64_t residency_absent_bytes(const void *address, size_t size, uint64_t random);

// The rest need the census's lock.

// Of at most PAGES_PER_CALL pages, starting `from` pages into the block.
size_t residency_count(struct pages pages, size_t from, size_t count);

// Pages that were read but never written all map the kernel's zero page. They take no memory, yet mincore
// counts them. While /proc's page map is open, only pages that this process alone maps are counted. That is
// slower, needs a descriptor, and leaves out what is shared with a forked child, so it is not the default.
void residency_open_page_map(void);
void residency_close_page_map(void);
