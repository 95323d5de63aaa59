#include "memory/census.h"

#include <signal.h>
#include <sys/resource.h>

#include "core/clock.h"
#include "core/futex.h"
#include "memory/blocks.h"
#include "memory/residency.h"
#include "memory/sites.h"
#include "signals/masks.h"

enum {
  // A new peak exceeds the last by this fraction, so the number of peaks is logarithmic in the heap's size.
  PEAK_STEP = 32,
  SMALLEST_STEP = 1024 * 1024,
  // Censuses that find no new peak may take this fraction of the program's time. A large block may run up
  // more debt than a small one, so that a loop over small blocks can't use up its turn.
  COST_RATIO = 500,
  LARGE_SHARE = 16,
  // The heap may seem to exceed resident memory by this much, as it is an estimate.
  ERROR_SHARE = 8,
  SMALLEST_ERROR = 8 * 1024 * 1024,
};

static const uint64_t small_allowance_ns = NS_PER_MS;
static const uint64_t large_allowance_ns = 5 * NS_PER_MS;
static const uint64_t longest_wait_ns = 20 * NS_PER_MS;

RESET_BY_FORK static uint32_t lock; // a futex: odd while it is held

RESET_BY_FORK static struct { uint64_t resident, touched; } peak;

// What is resident outside the live heap, as of the writer's last census.
RESET_BY_FORK static uint64_t other_bytes;
// The moment until which the program's threads have paid for their censuses.
RESET_BY_FORK static uint64_t paid_until_ns;
// The program reads pages that it never wrote. From then on only the writer can tell what is resident.
RESET_BY_FORK static bool has_zero_pages;

bool census_lock(void) {
  uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + longest_wait_ns;
  do {
    uint32_t seen = LOAD(lock);
    if (seen % 2 == 1)
      wait_for_change(&lock, seen, deadline_ns);
    else if (COMPARE_AND_SWAP(lock, seen, seen + 1))
      return true;
  } while (clock_ns(CLOCK_MONOTONIC) < deadline_ns);
  return false;
}

void census_unlock(void) {
  announce_change(&lock);
}

static uint64_t smaller(uint64_t first, uint64_t second) {
  return first < second ? first : second;
}

// Leading pages that were all resident are not asked about again, so a filled array costs nothing more.
static void measure(struct block *block, struct pages pages) {
  block->touched_pages = block->leading_pages;
  for (size_t from = block->leading_pages; from < pages.count; from += PAGES_PER_CALL) {
    size_t count = smaller(pages.count - from, PAGES_PER_CALL);
    size_t resident = residency_count(pages, from, count);
    block->touched_pages += (uint32_t)resident;
    if (resident == count && block->leading_pages == from)
      block->leading_pages += (uint32_t)count;
  }
}

// Returns the block's touched bytes, with those of all that it stands for.
static uint64_t add_to_site(struct block *block, bool measures_again) {
  uint32_t serial = LOAD(block->serial);
  uintptr_t address = LOAD(block->address);
  uint64_t bytes = LOAD(block->size);
  uint64_t count = LOAD(block->count);
  size_t site = LOAD(block->site);
  if (!address || LOAD(block->serial) != serial)
    return 0;
  if (bytes >= SMALLEST_MEASURED_BLOCK) {
    struct pages pages = pages_of(address, bytes);
    bool is_new = block->measured_serial != serial;
    block->measured_serial = serial;
    if (is_new)
      block->leading_pages = 0;
    if (is_new || measures_again)
      measure(block, pages);
    bytes = smaller(bytes, block->touched_pages * pages.size);
  }
  heap_sites_at(site)->figures[SITE_LIVE_BYTES] += bytes * count;
  return bytes * count;
}

static uint64_t count_live(bool measures_again) {
  for (size_t i = 0; i < heap_sites_count(); i++)
    heap_sites_at(i)->figures[SITE_LIVE_BYTES] = 0;
  uint64_t touched = 0;
  for (size_t i = 0, count = blocks_count(); i < count; i++)
    touched += add_to_site(blocks_at(i), measures_again);
  return touched;
}

static void keep_as_peak(uint64_t resident, uint64_t touched) {
  for (size_t i = 0; i < heap_sites_count(); i++)
    heap_sites_at(i)->figures[SITE_PEAK_BYTES] = heap_sites_at(i)->figures[SITE_LIVE_BYTES];
  STORE(peak.resident, resident > peak.resident ? resident : peak.resident);
  STORE(peak.touched, touched);
}

static uint64_t step_above(uint64_t bytes) {
  return bytes + bytes / PEAK_STEP + SMALLEST_STEP;
}

// An allocator keeps freed memory, so resident memory often stays at its peak after the blocks have gone. Of
// the moments at about that height, the one with the largest live heap is kept.
static bool is_peak(uint64_t resident, uint64_t touched) {
  return touched > LOAD(peak.touched) && step_above(resident) >= LOAD(peak.resident);
}

// Returns whether it has just been found, in which case every block must be measured afresh.
static bool finds_zero_pages(uint64_t resident, uint64_t touched) {
  if (has_zero_pages || touched <= resident + resident / ERROR_SHARE + SMALLEST_ERROR)
    return false;
  STORE(has_zero_pages, true);
  STORE(peak.touched, 0);
  for (size_t i = 0, count = blocks_count(); i < count; i++)
    blocks_at(i)->measured_serial = 0;
  return true;
}

// Memory may have grown since it was read, so the kernel is asked again.
static uint64_t most_resident_bytes(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  return (uint64_t)usage.ru_maxrss * 1024;
}

static uint64_t count_live_as_writer(bool measures_again) {
  if (!has_zero_pages) {
    uint64_t touched = count_live(measures_again);
    if (!finds_zero_pages(most_resident_bytes(), touched))
      return touched;
  }
  residency_open_page_map();
  uint64_t touched = count_live(measures_again);
  residency_close_page_map();
  return touched;
}

void census_take(uint64_t resident_bytes, uint64_t highest_bytes, bool is_final) {
  // Asking about a huge block that is hardly touched is slow, and needless while nothing grows or shrinks.
  RESET_BY_FORK static uint64_t resident_when_measured, measure_by_ns;
  uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
  bool measures_again = is_final || began_ns >= measure_by_ns ||
                        resident_bytes > step_above(resident_when_measured) ||
                        resident_when_measured > step_above(resident_bytes);
  uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  uint64_t touched = count_live_as_writer(measures_again);
  if (measures_again) {
    resident_when_measured = resident_bytes;
    measure_by_ns = began_ns + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * COST_RATIO;
  }
  STORE(other_bytes, resident_bytes - smaller(resident_bytes, touched));
  STORE(peak.resident, smaller(peak.resident, highest_bytes)); // a thread's estimate may have been too high
  if (resident_bytes > step_above(peak.resident) || is_peak(resident_bytes, touched))
    keep_as_peak(resident_bytes, touched);
}

static bool may_be_peak(uint64_t asked_bytes) {
  return !LOAD(has_zero_pages) && asked_bytes > step_above(LOAD(peak.touched)) &&
         is_peak(LOAD(other_bytes) + asked_bytes, asked_bytes);
}

// Reading /proc would take one of the program's descriptors, so resident memory is estimated.
static bool finds_peak(uint64_t asked_bytes) {
  if (!may_be_peak(asked_bytes)) // another thread has just found it
    return true;
  uint64_t touched = count_live(true);
  if (finds_zero_pages(most_resident_bytes(), touched))
    return false;
  bool is_clear_peak = may_be_peak(touched);
  if (is_peak(other_bytes + touched, touched))
    keep_as_peak(other_bytes + touched, touched);
  return is_clear_peak;
}

// With signals blocked, so that no handler can leave by longjmp with the lock held.
__attribute__((noinline)) static bool take_in_program(uint64_t asked_bytes) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  masks_set(SIG_BLOCK, &all, &previous);
  bool is_found = false;
  if (census_lock()) {
    is_found = finds_peak(asked_bytes);
    census_unlock();
  }
  masks_set(SIG_SETMASK, &previous, NULL);
  return is_found;
}

void census_before_free(uint64_t asked_bytes, uint64_t freed_bytes) {
  if (!may_be_peak(asked_bytes))
    return;
  bool is_large = freed_bytes > LOAD(peak.touched) / LARGE_SHARE + SMALLEST_STEP;
  uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
  uint64_t paid_ns = LOAD(paid_until_ns) > began_ns ? LOAD(paid_until_ns) : began_ns;
  if (paid_ns - began_ns > (is_large ? large_allowance_ns : small_allowance_ns) * COST_RATIO)
    return;
  if (!take_in_program(asked_bytes))
    STORE(paid_until_ns, paid_ns + (clock_ns(CLOCK_MONOTONIC) - began_ns) * COST_RATIO);
}
