// Puts what the MPI wrappers gathered into the recording. For the writer thread.
#include "core/thread.h"
#include "mpi/abi.h"
#include "mpi/communicators.h"
#include "mpi/mpi_thread.h"
#include "mpi/packing.h"
#include "mpi/relatives.h"
#include "mpi/world.h"
#include "writer/budget.h"

static void write_world(struct buffer *facts) {
  static bool wrote_world, wrote_ranks;
  static ticks_t written_finalize;
  if (LOAD(world.is_known) && (!wrote_world || LOAD(world.has_ranks) != wrote_ranks)) {
    wrote_world = true;
    wrote_ranks = LOAD(world.has_ranks);
    size_t mark = record_begin(facts, RECORD_WORLD);
    buffer_number(facts, wrote_ranks ? (uint64_t)world.rank : 0);
    buffer_number(facts, wrote_ranks ? (uint64_t)world.size : 0);
    buffer_number(facts, world.init_end);
    buffer_text(facts, abi ? abi->name : "");
    buffer_text(facts, world.library);
    record_end(facts, mark);
  }
  // A new session takes it back.
  if (LOAD(world.finalize_start) != written_finalize) {
    written_finalize = LOAD(world.finalize_start);
    RECORD(facts, RECORD_FINALIZE, written_finalize);
  }
}

static void write_relatives(struct buffer *facts) {
  static struct relatives **next = &first_relatives;
  for (struct relatives *added; (added = LOAD(*next)); next = &added->next) {
    uint64_t first = (uint64_t)added->first;
    uint64_t count = (uint64_t)added->count;
    if (added->callers)
      RECORD(facts, RECORD_CHILDREN, first, count, zigzag(added->root), added->callers->index, added->enter,
             added->exit);
    else
      RECORD(facts, RECORD_PARENTS, first, count, zigzag(added->root));
  }
}

// As runs of evenly spaced ranks, since most groups are one such run.
static void write_group(struct buffer *facts, const struct group *group) {
  const int *ranks = group->world_ranks;
  size_t mark = record_begin(facts, RECORD_GROUP);
  buffer_number(facts, group->index);
  for (int start = 0, end = 0; start < group->size; start = end) {
    int step = start + 1 < group->size ? ranks[start + 1] - ranks[start] : 0;
    for (end = start + 1; end < group->size && ranks[end] - ranks[end - 1] == step;)
      end++;
    buffer_number(facts, zigzag(ranks[start]));
    buffer_number(facts, zigzag(step));
    buffer_number(facts, (uint64_t)(end - start));
  }
  record_end(facts, mark);
}

static void define_communicators(struct buffer *facts) {
  static struct group **next_group = &first_group;
  static struct communicator **next_communicator = &first_communicator;
  if (world.is_inherited)
    return;
  write_world(facts);
  write_relatives(facts);
  for (struct communicator *added; (added = LOAD(*next_communicator)); next_communicator = &added->next)
    RECORD(facts, RECORD_COMMUNICATOR, added->index, added->id, added->local->index, added->remote->index);
  for (struct group *added; (added = LOAD(*next_group)); next_group = &added->next)
    write_group(facts, added);
}

static void write_function(struct buffer *facts, const struct mpi_function *function) {
  static struct map written;
  if (map_get(&written, function->id, 0))
    return;
  map_put(&written, function->id, 0, 1);
  size_t mark = record_begin(facts, RECORD_FUNCTION);
  buffer_number(facts, function->id);
  buffer_text(facts, function->name);
  buffer_text(facts, function->family_name);
  record_end(facts, mark);
}

static void define_sites(struct buffer *facts, struct thread *thread) {
  const struct mpi_thread *mpi = LOAD(thread->locals[ORDER_OF_MPI]);
  for (struct site *site = mpi ? LOAD(mpi->sites) : NULL; site && !site->is_defined; site = site->next) {
    site->is_defined = true;
    write_function(facts, site->function);
    RECORD(facts, RECORD_SITE, site->id, site->function->id, frame_module(site->frame),
           frame_address(site->frame));
  }
}

// A thread pays the budget for its calls as it queues them. Packing seldom makes them longer.
static void drain_calls(const struct turn *turn, struct thread *thread) {
  static struct growable queued;
  struct mpi_thread *mpi = LOAD(thread->locals[ORDER_OF_MPI]);
  size_t length = mpi ? ring_length(&mpi->ring) : 0;
  if (!length)
    return;
  if (!growable_reserve(&queued, length)) {
    turn->data->failed = true;
    return;
  }
  ring_pop(&mpi->ring, queued.data, length);
  size_t paid_until = turn->data->length + length;
  mpi->drained_until = packing_write(turn->data, thread->id, mpi->drained_until, queued.data, length);
  if (turn->data->length > paid_until)
    budget_spend(budget_level(POOL_WINDOWS) ? POOL_LONG_CALLS : POOL_WINDOWS,
                 turn->data->length - paid_until);
}

// What was added since the last seal. A call counted only in part has its rest in the next period.
static bool take_increase(const struct tally *live, struct tally *sealed, bool seal, struct tally *increase) {
  struct tally now = {LOAD(live->count), LOAD(live->ticks), LOAD(live->bytes)};
  *increase = (struct tally){now.count - sealed->count, now.ticks - sealed->ticks, now.bytes - sealed->bytes};
  bool has_changed = increase->count || increase->ticks || increase->bytes;
  if (has_changed && seal)
    *sealed = now;
  return has_changed;
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  const struct mpi_thread *mpi = LOAD(thread->locals[ORDER_OF_MPI]);
  if (!mpi)
    return;
  struct tally added;
  size_t mark = record_begin(totals, RECORD_CALL_TOTAL);
  for (struct site *site = LOAD(mpi->sites); site; site = site->next)
    for (unsigned bucket = 0; bucket < BUCKET_COUNT; bucket++)
      if (take_increase(&site->buckets[bucket], &site->sealed[bucket], seal, &added))
        NUMBERS(totals, site->id, bucket, added.count, added.ticks, added.bytes);
  record_end_rows(totals, mark);
  for (struct peer *peer = LOAD(mpi->peers); peer; peer = peer->next)
    if (take_increase(&peer->moved, &peer->sealed, seal, &added))
      RECORD(totals, peer->is_fetched ? RECORD_FETCHED_TOTAL : RECORD_PEER_TOTAL, (uint64_t)peer->rank,
             added.count, added.bytes);
}

static void release_thread(struct thread *thread) {
  struct mpi_thread *mpi = thread->locals[ORDER_OF_MPI];
  if (!mpi)
    return;
  for (unsigned pool = 0; pool < POOL_COUNT; pool++)
    budget_spend(pool, mpi->unbilled[pool]);
  map_free(&mpi->return_points);
  map_free(&mpi->sites_by_frame);
  map_free(&mpi->peers_by_rank);
  arena_free(&mpi->arena);
  growable_free(&mpi->saved_requests);
  growable_free(&mpi->statuses);
  growable_free(&mpi->parts);
  growable_free(&mpi->encoded);
  pages_free(mpi, sizeof *mpi);
}

// The child of a rank is no rank, and MPI allows it no calls. Any that it makes pass unrecorded. A child that
// was forked before the first call has all of MPI's state unused, and may become a rank.
static void start_in_child(void) {
  if (world.has_met_library)
    world.is_inherited = true;
}

SUBSYSTEM(ORDER_OF_MPI, .start_in_child = start_in_child, .drain_thread = drain_calls,
          .write_thread_totals = write_totals, .define_thread_ids = define_sites,
          .release_thread = release_thread, .define_process_ids = define_communicators);
