// What the wrappers call when an allocation is sampled, or a sampled block is freed. All keep errno.
#pragma once

#include "core/thread.h"
#include "memory/blocks.h"
#include "memory/records.h"
#include "memory/sites.h"
#include "memory/strata.h"

#define ORDER_OF_HEAP 41

// It passes from an ended thread to a later one, so short threads go on with each other's windows.
struct heap_thread {
  struct strata strata;
  frame_t scratch[MAX_SITE_DEPTH]; // here, as the thread's stack may be small
};

// NULL where allocations are not sampled: in a thread that is not recorded, and during a sample, which a
// signal handler that allocates may interrupt.
extern THREAD_LOCAL struct heap_thread *sampling_thread;

// Until it is set, the wrappers don't look at what an unsampled allocation returns. It is set for good once a
// small allocation may fail, or a block is found to have been freed unseen.
extern bool heap_checks_every_result;

// `address` is NULL if the allocator refused. `is_due` is what strata_count returned.
void heap_note_allocation(const void *address, size_t size, unsigned stratum, bool is_due,
                          struct caller caller);

// Takes a block out of the table before the allocator can give its address to another thread. NULL if it was
// not sampled. If not, heap_end_free must follow.
struct block *heap_begin_free(const void *address);
void heap_end_free(struct block *block, bool was_freed);

// For the writer.

struct heap_failure {
  struct heap_site *site; // NULL when none has failed
  uint64_t bytes;
  ticks_t time;
};

// Called in each turn. The program may have set itself a limit since the last.
void heap_next_epoch(void);

bool heap_is_sampled(void);
struct heap_failure heap_last_failure(void);
uint64_t heap_dropped_samples(void);

// Has the writer look again once the program has asked for `step` more than it ever held. Returns whether
// that happened since the last call.
bool heap_watch_for_growth(uint64_t step);
