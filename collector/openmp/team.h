// Divides each thread's time in parallel regions. libgomp's wrappers and OMPT's callbacks both report here.
// Every function is about the calling thread, and does nothing where that is not measured.
#pragma once

#include "openmp/state.h"

// Around a region, in the thread that starts it. team_begin gives NULL for one that can't be measured, and a
// NULL `region` asks for that. Either way team_end must follow.
struct team *team_begin(const struct region *region);
void team_end(void);

// In each thread, before the region's body. `team` may be NULL.
void team_join(struct team *team, unsigned number, unsigned size);

// Returns the phase that it ends.
enum phase team_switch(enum phase phase);

// Ends PHASE_BARRIER. `is_last` marks the barrier that ends the region.
void team_leave_barrier(bool is_last, uintptr_t return_address);

void team_count_task(void);

// A request that is never granted, such as a failed omp_test_lock, counts for nothing.
void team_request_lock(void);
void team_got_lock(enum place_kind kind, uintptr_t return_address);
