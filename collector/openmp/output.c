// Puts what was measured of OpenMP into the recording. For the writer thread.
#include <string.h>

#include "openmp/state.h"
#include "writer/buffer.h"

static void write_runtimes(struct buffer *facts) {
  for (struct runtime *runtime = runtimes_first(); runtime && !runtime->is_defined; runtime = runtime->next) {
    runtime->is_defined = true;
    size_t mark = record_begin(facts, RECORD_OPENMP_RUNTIME);
    buffer_number(facts, runtime->id);
    buffer_frame(facts, runtime->frame);
    buffer_number(facts, runtime->mechanism);
    buffer_text(facts, runtime->version);
    record_end(facts, mark);
  }
}

static void write_definitions(struct buffer *facts, struct ledger *ledger) {
  for (struct place *place = LOAD(ledger->places); place && !place->is_defined; place = place->next) {
    place->is_defined = true;
    RECORD(facts, RECORD_OPENMP_PLACE, place->id, place->share->id, place->kind, frame_module(place->frame),
           frame_address(place->frame));
  }
  for (struct share *share = LOAD(ledger->shares); share && !share->is_defined; share = share->next) {
    share->is_defined = true;
    RECORD(facts, RECORD_OPENMP_SHARE, share->id, share->runtime->id, frame_module(share->frame),
           frame_address(share->frame), frame_module(share->caller), frame_address(share->caller),
           share->role.number, share->role.team_size, share->role.outer_threads);
  }
}

// Each kind is gathered before the kind that it refers to, so that nothing is left undefined.
static void define_ids(struct buffer *facts) {
  for (struct openmp_thread *state = openmp_states_first(); state; state = state->next)
    write_definitions(facts, &state->ledger);
  write_runtimes(facts);
  ledgers_recheck_addresses();
}

static void write_share_total(struct buffer *totals, struct share *share, bool seal) {
  uint64_t now[SUM_COUNT];
  uint64_t fields[1 + SUM_COUNT] = {share->id};
  for (int sum = 0; sum < SUM_COUNT; sum++) {
    now[sum] = LOAD(share->sums[sum]) + (sum < BARRIER_SUM_COUNT ? LOAD(share->closing_sums[sum]) : 0);
    fields[1 + sum] = now[sum] - share->sealed[sum];
  }
  if (memcmp(now, share->sealed, sizeof now) == 0)
    return;
  record_numbers(totals, RECORD_OPENMP_SHARE_TOTAL, fields, COUNT_OF(fields));
  if (seal)
    memcpy(share->sealed, now, sizeof now);
}

static void write_place_total(struct buffer *totals, struct place *place, bool seal) {
  struct waits now = {LOAD(place->waits.count), LOAD(place->waits.ticks)};
  struct waits added = {now.count - place->sealed.count, now.ticks - place->sealed.ticks};
  if (added.count || added.ticks)
    RECORD(totals, RECORD_OPENMP_PLACE_TOTAL, place->id, added.count, added.ticks);
  if (seal)
    place->sealed = now;
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  const struct openmp_thread *state = LOAD(thread->locals[ORDER_OF_OPENMP]);
  if (!state)
    return;
  for (struct share *share = LOAD(state->ledger.shares); share; share = share->next)
    write_share_total(totals, share, seal);
  for (struct place *place = LOAD(state->ledger.places); place; place = place->next)
    write_place_total(totals, place, seal);
}

static void release_thread(struct thread *thread) {
  if (thread->locals[ORDER_OF_OPENMP])
    openmp_state_release(thread->locals[ORDER_OF_OPENMP]);
}

// The runtimes stay as they were claimed, since they keep their callbacks.
static void start_in_child(void) {
  for (struct runtime *runtime = runtimes_first(); runtime; runtime = runtime->next)
    runtime->is_defined = false;
}

SUBSYSTEM(ORDER_OF_OPENMP, .start_in_child = start_in_child, .write_thread_totals = write_totals,
          .release_thread = release_thread, .define_process_ids = define_ids);
