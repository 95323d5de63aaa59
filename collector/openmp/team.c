#include "openmp/team.h"

#include "core/process.h"

// Clocks of different cores can disagree by a few ticks.
static ticks_t excess(ticks_t larger, ticks_t smaller) {
  return larger > smaller ? larger - smaller : 0;
}

static ticks_t least(ticks_t a, ticks_t b) {
  return a < b ? a : b;
}

static ticks_t most(ticks_t a, ticks_t b) {
  return a > b ? a : b;
}

static void raise_to(ticks_t *shared, ticks_t value) {
  for (ticks_t seen = LOAD(*shared); seen < value && !COMPARE_AND_SWAP(*shared, seen, value);)
    seen = LOAD(*shared);
}

static struct openmp_thread *own_state_or_new(void) {
  struct openmp_thread *state = openmp_state();
  if (UNLIKELY(!state) && process_is_recorded() && current_thread)
    state = openmp_state_attach(current_thread);
  return state;
}

static struct member *own_member(void) {
  const struct openmp_thread *state = openmp_state();
  return state ? state->member : NULL;
}

// Books the time since the last change of phase.
static void change_phase(struct member *member, enum phase phase, ticks_t now) {
  uint64_t *sums = member->share->sums;
  ticks_t elapsed = excess(now, member->since);
  ticks_t mpi_ticks = current_thread->call_ticks;
  if (member->phase == PHASE_WORK) {
    ticks_t mpi = least(elapsed, mpi_ticks - member->mpi_ticks_then);
    ticks_t work = excess(elapsed, mpi + member->lock_ticks);
    INCREASE(sums[SUM_MPI], mpi);
    INCREASE(sums[SUM_WORK], work);
    member->work += work;
    member->busy += elapsed;
  } else if (member->phase == PHASE_NESTED) {
    INCREASE(sums[SUM_NESTED], elapsed);
    member->work += excess(elapsed, mpi_ticks - member->mpi_ticks_then);
    member->busy += elapsed;
  } else if (member->phase == PHASE_TASK_WAIT) {
    INCREASE(sums[SUM_TASK_WAIT], elapsed);
    member->busy += elapsed;
  } else {
    member->idle += elapsed;
  }
  member->phase = phase;
  member->since = now;
  member->mpi_ticks_then = mpi_ticks;
  member->lock_ticks = 0;
}

// Called on reaching a barrier, and again after each task that the thread runs there.
static void announce_arrival(const struct member *member) {
  struct seat *seat = member->seat;
  seat->progress = (struct progress){member->since, member->busy, member->work};
  seat->idle = member->idle;
  seat->share = member->share;
  seat->instance = member->instance;
  STORE(seat->unsettled, member->instance);
  if (member->phase == PHASE_LAST_BARRIER) // team_end reads the seats themselves
    return;
  struct progress *furthest = &member->team->furthest[member->parity];
  raise_to(&furthest->arrival, member->since);
  raise_to(&furthest->busy, member->origin + member->busy);
  raise_to(&furthest->work, member->origin + member->work);
}

// Splits a thread's wait at a barrier that it left at `now`, and returns the uneven part. A wait is imbalance
// only as far as another thread both came later and had more to do: a late start is the runtime's overhead.
static ticks_t settle(const struct seat *seat, struct progress furthest, ticks_t now, uint64_t *sums) {
  const struct progress *own = &seat->progress;
  ticks_t idle = seat->idle + excess(now, own->arrival);
  ticks_t until_last = least(idle, seat->idle + excess(furthest.arrival, own->arrival));
  ticks_t imbalance = least(until_last, excess(furthest.busy, own->busy));
  ticks_t uneven = least(imbalance, excess(furthest.work, own->work));
  INCREASE(sums[SUM_IMBALANCE], imbalance);
  INCREASE(sums[SUM_UNEVEN], uneven);
  INCREASE(sums[SUM_OVERHEAD], idle - imbalance);
  return uneven;
}

// Workers hear of the last barrier's end late (libomp) or never (libgomp), so the first thread does this.
static void settle_last_barrier(struct team *team, unsigned size, ticks_t now) {
  struct progress furthest = {0};
  for (const struct seat *seat = team->seats; seat < team->seats + size; seat++)
    if (seat->instance == team->instance)
      furthest = (struct progress){most(furthest.arrival, seat->progress.arrival),
                                   most(furthest.busy, seat->progress.busy),
                                   most(furthest.work, seat->progress.work)};
  // Only under OMPT can a worker be doing the same.
  bool is_contested = team->region.runtime->mechanism == MECHANISM_OMPT;
  for (struct seat *seat = team->seats; seat < team->seats + size; seat++)
    if (is_contested ? COMPARE_AND_SWAP(seat->unsettled, team->instance, 0)
                     : seat->unsettled == team->instance)
      settle(seat, furthest, now, seat->share->closing_sums);
}

static struct member *member_at(struct openmp_thread *state, unsigned depth) {
  bool is_measured = depth > 0 && depth <= MAX_NESTING && state->members[depth - 1].share;
  return is_measured ? &state->members[depth - 1] : NULL;
}

static uint16_t threads_around(const struct member *outer) {
  if (!outer)
    return 0;
  struct role role = outer->share->role;
  return (uint16_t)least(UINT16_MAX, most(role.outer_threads, 1) * role.team_size);
}

struct team *team_begin(const struct region *region) {
  struct openmp_thread *state = own_state_or_new();
  if (!state)
    return NULL;
  struct member *outer = state->member;
  unsigned level = state->depth++;
  state->member = NULL;
  if (level >= MAX_NESTING)
    return NULL;
  state->members[level].share = NULL;
  if (UNLIKELY(!state->teams[level]))
    state->teams[level] = pages_allocate(sizeof(struct team));
  struct team *team = state->teams[level];
  if (!team || !region)
    return NULL;
  team->region = *region;
  team->instance++;
  team->outer_threads = threads_around(outer);
  team->start = clock_now();
  if (outer)
    change_phase(outer, PHASE_NESTED, team->start);
  return team;
}

void team_join(struct team *team, unsigned number, unsigned size) {
  struct openmp_thread *state = own_state_or_new();
  if (!state)
    return;
  if (number > 0) // a worker comes from the runtime's pool, and has left its last region
    state->depth = 1;
  state->member = NULL;
  if (state->depth == 0 || state->depth > MAX_NESTING)
    return;
  struct member *member = &state->members[state->depth - 1];
  member->share = NULL;
  if (!team || number >= MAX_TEAM_SIZE)
    return;
  struct role role = {(uint16_t)number, (uint16_t)least(size, MAX_TEAM_SIZE), team->outer_threads};
  struct share *share = ledger_share(&state->ledger, &team->region, role);
  if (!share)
    return;
  *member = (struct member){.team = team,
                            .seat = &team->seats[number],
                            .share = share,
                            .instance = team->instance,
                            .since = clock_now(),
                            .mpi_ticks_then = current_thread->call_ticks,
                            .origin = team->start};
  INCREASE(share->sums[SUM_INSTANCES], 1);
  INCREASE(share->sums[SUM_OVERHEAD], excess(member->since, team->start));
  state->member = member;
}

void team_end(void) {
  struct openmp_thread *state = openmp_state();
  if (!state || state->depth == 0)
    return;
  ticks_t now = clock_now();
  struct member *member = state->member;
  if (member) {
    if (member->phase == PHASE_WORK) // a team of one meets no barrier
      change_phase(member, PHASE_LAST_BARRIER, now);
    settle_last_barrier(member->team, member->share->role.team_size, now);
  }
  state->member = member_at(state, --state->depth);
  if (state->member && state->member->phase == PHASE_NESTED)
    change_phase(state->member, PHASE_WORK, now);
}

enum phase team_switch(enum phase phase) {
  struct member *member = own_member();
  if (!member || phase >= PHASE_UNMEASURED)
    return PHASE_UNMEASURED;
  enum phase ended = member->phase;
  if (phase == ended)
    return ended;
  change_phase(member, phase, clock_now());
  if (phase == PHASE_BARRIER || phase == PHASE_LAST_BARRIER)
    announce_arrival(member);
  return ended;
}

void team_leave_barrier(bool is_last, uintptr_t return_address) {
  struct member *member = own_member();
  if (!member || member->phase != PHASE_BARRIER)
    return;
  struct openmp_thread *state = openmp_state();
  if (!COMPARE_AND_SWAP(member->seat->unsettled, member->instance, 0)) { // the region is long over
    state->member = NULL;
    return;
  }
  const struct progress *shared = &member->team->furthest[member->parity];
  struct progress furthest = {LOAD(shared->arrival), excess(LOAD(shared->busy), member->origin),
                              excess(LOAD(shared->work), member->origin)};
  ticks_t now = clock_now();
  ticks_t uneven = settle(member->seat, furthest, now, member->share->sums);
  if (!is_last) {
    INCREASE(member->share->sums[SUM_BARRIERS], 1);
    ledger_add_wait(&state->ledger, member->share, PLACE_BARRIER, return_address, uneven);
  }
  change_phase(member, PHASE_WORK, now);
  member->origin = furthest.arrival;
  member->busy = member->work = member->idle = 0;
  member->parity ^= 1;
}

void team_count_task(void) {
  const struct member *member = own_member();
  if (member)
    INCREASE(member->share->sums[SUM_TASKS], 1);
}

void team_request_lock(void) {
  if (own_member())
    openmp_state()->lock_requested = clock_now();
}

void team_got_lock(enum place_kind kind, uintptr_t return_address) {
  struct member *member = own_member();
  if (!member || member->phase != PHASE_WORK)
    return;
  struct openmp_thread *state = openmp_state();
  ticks_t waited = excess(clock_now(), most(state->lock_requested, member->since));
  member->lock_ticks += waited;
  INCREASE(member->share->sums[SUM_LOCK_WAIT], waited);
  ledger_add_wait(&state->ledger, member->share, kind, return_address, waited);
}
