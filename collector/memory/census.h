// Adds up the live blocks by site, counting only their resident pages, and keeps the sums of the peak. The
// writer takes a census at each reading. A peak can come and go between two, so a thread that is about to
// free a block at what may be a new peak takes one too.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Smaller blocks count as touched, since the allocator's own headers touch most of their pages.
enum { SMALLEST_MEASURED_BLOCK = 16 * 1024 };

// While it is held, nobody else changes the sites' live and peak bytes. It waits only briefly, and may fail.
bool census_lock(void);
void census_unlock(void);

// For the writer, with the lock. `highest_bytes` is the kernel's high-water mark.
void census_take(uint64_t resident_bytes, uint64_t highest_bytes, bool is_final);

// `asked_bytes` is the whole live heap, touched or not, and `freed_bytes` the part that is about to go.
void census_before_free(uint64_t asked_bytes, uint64_t freed_bytes);
