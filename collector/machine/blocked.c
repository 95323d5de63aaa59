#include "machine/blocked.h"

#include "core/hash.h"
#include "machine/blocked_stack.h"
#include "machine/scheduler.h"
#include "mpi/world.h"
#include "sampler/nodes.h"
#include "writer/budget.h"

// Looks are frequent only while a working thread blocks, which is called watching. A long run has samples
// enough, so those gaps grow with the time watched so far. The usual gap does not grow, since watching starts
// only once a look has met a blocked thread, and a checkpoint may be brief.
static const uint64_t usual_gap_ns = 100 * NS_PER_MS;
static const uint64_t shortest_gap_ns = 5 * NS_PER_MS;
static const uint64_t watch_length_ns = 300 * NS_PER_MS;
enum { LOOKS_PER_WATCHED_TIME = 400 };

// However many threads there are, looking takes at most one part in this many of a CPU.
enum { COST_RATIO = 500, COST_RATIO_WHILE_WATCHING = 100 };

// A thread that used less than one part in this many of a CPU only keeps watch on something.
enum { IDLE_RATIO = 50 };

static bool is_io_or_sleep(enum block_reason reason) {
  return reason >= BLOCK_SLEEP && reason <= BLOCK_OUTPUT;
}

// `cpu_ns` is the thread's clock from before: if that moves, it woke, and its stack was not to be trusted.
static uint64_t find_stack(struct buffer *facts, struct thread *thread, const struct blocked_call *call,
                           uint64_t cpu_ns) {
  static struct sample stack;
  blocked_stack_collect(thread, call, &stack);
  return clock_ns(thread->cpu_clock) == cpu_ns ? samples_find_node(facts, &stack) : 0;
}

static void sample(struct buffer *facts, struct thread *thread, uint64_t cpu_ns) {
  struct blocked_log *log = blocked_log_of(thread);
  struct blocked_call call = scheduler_read_blocked_call(thread->tid);
  log->reason = call.reason && LOAD(thread->call.wrapper_stack) ? BLOCK_MPI : call.reason;
  if (log->reason)
    log->last_reason = log->reason;
  // The file comes first: it is quicker to find than the stack, and both are lost if the thread wakes.
  bool is_on_file = is_io_or_sleep(call.reason) && call.file_call.operation;
  log->file_wait = is_on_file ? io_find_wait(facts, thread, call.file_call, call.arguments, cpu_ns)
                              : (struct file_wait){0};
  uint64_t node = is_on_file || is_io_or_sleep(log->reason) ? find_stack(facts, thread, &call, cpu_ns) : 0;
  log->file_wait.node = node;
  log->node = log->reason == BLOCK_MPI ? 0 : node;
}

// A loop round a sleep rests in one place too. Other stacks are taken only once the thread lies still.
static void note_rest(struct buffer *facts, struct thread *thread, uint64_t wall_ns, uint64_t ran_ns) {
  struct blocked_log *log = blocked_log_of(thread);
  bool is_same_place = log->node && log->node == log->resting_node && ran_ns < wall_ns / IDLE_RATIO;
  if (!log->reason || (ran_ns > 0 && !is_same_place)) {
    log->resting_node = log->reason ? log->node : 0;
    log->resting_since = log->looked_at;
  } else if (!log->resting_node && log->reason != BLOCK_MPI) {
    struct blocked_call call = scheduler_read_blocked_call(thread->tid);
    log->resting_node = call.reason ? find_stack(facts, thread, &call, log->cpu_ns) : 0;
  }
}

// Whether its figures since the last look show blocking. On a crowded CPU they can't: a wait for the CPU is
// counted only once it is over.
static bool seems_to_block(struct thread *thread, uint64_t wall_ns, uint64_t ran_ns) {
  struct blocked_log *log = blocked_log_of(thread);
  uint64_t before_ns = log->run_queue_ns;
  scheduler_read_run_queue(thread->tid, &log->run_queue_ns);
  uint64_t waited_ns = log->run_queue_ns - before_ns;
  return waited_ns < wall_ns / 4 && ran_ns + waited_ns < wall_ns - wall_ns / 10;
}

// The main thread's looks in sleep or I/O, for the timeline. They are thinned as samples are.
RESET_BY_FORK static struct {
  struct buffer encoded;
  ticks_t start, end;
  uint64_t seen;
} stalls;

static void keep_stall(ticks_t now, uint64_t node, ticks_t gap) {
  unsigned level = budget_level(POOL_SAMPLES);
  if (level == LEVEL_SPENT || stalls.seen++ % (UINT64_C(1) << level) != 0 || now < stalls.end)
    return;
  if (!stalls.encoded.length)
    stalls.start = stalls.end = now;
  buffer_number(&stalls.encoded, now - stalls.end);
  buffer_number(&stalls.encoded, node);
  buffer_number(&stalls.encoded, gap << level);
  stalls.end = now;
}

static void write_stalls(const struct turn *turn, struct thread *thread) {
  if (thread->id != 0 || !stalls.encoded.length || stalls.encoded.failed)
    return;
  size_t mark = chunk_begin(turn->data);
  buffer_bytes(turn->data, stalls.encoded.block.data, stalls.encoded.length);
  chunk_end(turn->data, mark, CHUNK_STALLS, thread->id, stalls.start, stalls.end);
  budget_spend(POOL_SAMPLES, turn->data->length - mark);
  stalls.encoded.length = 0;
}

// Returns whether the thread is worth watching closely.
static bool look_at(struct buffer *facts, struct thread *thread, bool is_watching, uint64_t ticks_per_ms) {
  struct blocked_log *log = blocked_log_of(thread);
  ticks_t now = clock_now();
  ticks_t gap = now - (log->looked_at ? log->looked_at : thread->started);
  uint64_t wall_ns = gap * 1000 / ticks_per_ms * 1000;
  uint64_t cpu_ns = clock_ns(thread->cpu_clock);
  uint64_t ran_ns = cpu_ns - (log->looked_at ? log->cpu_ns : thread->cpu_ns_at_start);
  if (!cpu_ns || now < thread->started)
    return false;
  log->looked_at = now;
  log->cpu_ns = cpu_ns;

  bool is_worth_watching = false;
  bool is_in_mpi_init = LOAD(thread->call.wrapper_stack) && !LOAD(world.is_known);
  if (is_in_mpi_init || (!is_watching && ran_ns >= wall_ns - wall_ns / 20)) {
    log->reason = BLOCK_NONE;
    log->file_wait.operation = FILE_NONE;
  } else if (ran_ns > 0) { // otherwise it still stands where it did
    sample(facts, thread, cpu_ns);
    bool is_working = thread->id == 0 || ran_ns > wall_ns / IDLE_RATIO;
    bool may_be_io = !log->last_reason || log->last_reason == BLOCK_MPI || is_io_or_sleep(log->last_reason);
    is_worth_watching = is_working && may_be_io &&
                        (log->file_wait.operation || is_io_or_sleep(log->reason) ||
                         (log->reason != BLOCK_MPI && seems_to_block(thread, wall_ns, ran_ns)));
  }
  note_rest(facts, thread, wall_ns, ran_ns);
  if (log->reason)
    map_put(&log->unsealed, log->node, log->reason, map_get(&log->unsealed, log->node, log->reason) + gap);
  if (thread->id == 0 && log->reason && log->node)
    keep_stall(now, log->node, gap);
  if (log->file_wait.operation)
    io_add_wait(thread, &log->file_wait, gap);
  return is_worth_watching;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
  if (value < least)
    return least;
  return value < most ? value : most;
}

static uint64_t look_at_threads(struct buffer *facts) {
  RESET_BY_FORK static uint64_t watch_until_ns, watched_ns;
  uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
  uint64_t own_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  uint64_t ticks_per_ms = clamp(clock_ticks_per_ms(), 1, UINT64_MAX);
  bool was_watching = now_ns < watch_until_ns;
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    if (LOAD(thread->state) == THREAD_RUNNING && !thread->made_in_call &&
        look_at(facts, thread, was_watching, ticks_per_ms))
      watch_until_ns = now_ns + watch_length_ns;

  uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - own_cpu_ns;
  uint64_t gap_ns = clamp(cost_ns * COST_RATIO, usual_gap_ns, NS_PER_SECOND);
  if (now_ns < watch_until_ns) {
    gap_ns = clamp(watched_ns / LOOKS_PER_WATCHED_TIME, shortest_gap_ns, usual_gap_ns);
    gap_ns = clamp(cost_ns * COST_RATIO_WHILE_WATCHING, gap_ns, NS_PER_SECOND);
    watched_ns += gap_ns;
  }
  // Uneven gaps keep the looks from falling into step with the program's own rhythm.
  return gap_ns / 2 + hash_mix(now_ns, cost_ns) % gap_ns;
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  struct map *unsealed = &blocked_log_of(thread)->unsealed;
  for (size_t i = 0; i < unsealed->capacity; i++) {
    const struct map_entry *entry = &unsealed->entries[i];
    if (entry->value)
      RECORD(totals, RECORD_BLOCKED_TOTAL, entry->first, entry->second, entry->value);
  }
  if (seal)
    map_free(unsealed);
}

static void release_thread(struct thread *thread) {
  *blocked_log_of(thread) = (struct blocked_log){0};
}

SUBSYSTEM(ORDER_OF_BLOCKED, .local_size = sizeof(struct blocked_log), .prepare = blocked_stack_start,
          .drain_thread = write_stalls, .write_thread_totals = write_totals, .release_thread = release_thread,
          .look = look_at_threads);
