// What a thread that takes part in OpenMP keeps, and what a team shares. team.c gives it meaning.
#pragma once

#include "core/thread.h"
#include "openmp/ledger.h"

// A thread's local is its `struct openmp_thread`, or NULL until it takes part in OpenMP.
#define ORDER_OF_OPENMP 30

// Threads of a larger team, and regions nested deeper, are not measured.
enum { MAX_TEAM_SIZE = 2048, MAX_NESTING = 32 };

// What a thread in a region is doing. A task starts in phase 0.
enum phase {
  PHASE_WORK,
  PHASE_BARRIER,
  PHASE_LAST_BARRIER, // known to end the region
  PHASE_TASK_WAIT,
  PHASE_NESTED,
  PHASE_UNMEASURED,
};

// What gomp_parallel.c hands to the threads of a team in place of the program's data.
struct launch {
  void *reductions; // first, because GOMP_parallel_reductions reads it from there
  void (*body)(void *);
  void *data;
  const struct binding *binding;
};

// How far a thread has come since the barrier before, or the most that any of the team has.
struct progress {
  ticks_t arrival;
  ticks_t busy; // all but idling at the barrier
  ticks_t work; // that, without MPI calls and waits for locks and tasks
};

// Where a thread at a barrier leaves what is needed to settle its wait.
struct seat {
  _Alignas(CACHE_LINE) struct progress progress;
  ticks_t idle; // in this barrier, before the tasks that it has run there
  struct share *share;
  uint64_t instance;
  uint64_t unsettled; // `instance` until someone takes on the settling, then 0
};

// One instance of a region. The thread that starts it owns this, and uses it again for its next one.
struct team {
  struct launch launch;
  struct region region;
  uint64_t instance;
  ticks_t start;
  uint16_t outer_threads;
  // For even and odd barriers, as a thread can reach the next while another has yet to leave this one. To
  // need no resetting, `busy` and `work` are added to a moment that all agree on, so they only ever grow.
  _Alignas(CACHE_LINE) struct progress furthest[2];
  struct seat seats[MAX_TEAM_SIZE];
};

// A thread's place in one of the nested regions that it is in.
struct member {
  struct team *team;
  struct seat *seat;
  struct share *share; // NULL when it is not measured
  uint64_t instance;
  enum phase phase;
  ticks_t since, mpi_ticks_then;
  ticks_t lock_ticks; // since `since`
  // Since the barrier before, whose last arrival is `origin`.
  ticks_t origin, busy, work, idle;
  unsigned parity;
};

struct openmp_thread {
  struct member *member; // the innermost one, or NULL when that is not measured
  unsigned depth;        // may pass MAX_NESTING
  ticks_t lock_requested;
  struct member members[MAX_NESTING];
  struct team *teams[MAX_NESTING];
  struct ledger ledger;
  bool is_taken;
  struct openmp_thread *next;
};

// The calling thread's, or NULL.
static inline struct openmp_thread *openmp_state(void) {
  return current_thread ? current_thread->locals[ORDER_OF_OPENMP] : NULL;
}

// Gives the thread its state. NULL when memory ran out.
struct openmp_thread *openmp_state_attach(struct thread *thread);

// States are handed on to later threads and never freed, since a team's first thread may still settle the
// last barrier of one that has ended.
void openmp_state_release(struct openmp_thread *state);
struct openmp_thread *openmp_states_first(void);
