#include "writer/turn.h"

#include "core/subsystem.h"
#include "core/thread.h"
#include "writer/budget.h"
#include "writer/facts.h"
#include "writer/file.h"

// Totals are appended ("sealed") in periods that lengthen with the run, so their size grows with the
// logarithm of its length. In between they go to a snapshot that is overwritten, so a kill still loses only
// one turn.
#ifndef PERIODS_PER_RUN
#define PERIODS_PER_RUN 64
#endif

static const uint64_t longest_look_gap_ns = 2 * NS_PER_SECOND;

enum totals { TOTALS_NONE, TOTALS_SNAPSHOT, TOTALS_SEALED };

// Facts go into the file before the data that refers to them, but are gathered after it.
RESET_BY_FORK static struct buffer facts, data, snapshot;
static size_t facts_mark;
RESET_BY_FORK static ticks_t last_sealed;

void turn_start(void) {
  facts_mark = chunk_begin(&facts);
  facts_write_process(&facts);
}

// One chunk: what the thread did since its totals were last sealed, and where it stands now.
static void write_totals(struct buffer *chunks, struct thread *thread, bool seal) {
  struct thread_log *log = &thread->log;
  size_t mark = chunk_begin(chunks);
  CALL_HOOKS(write_thread_totals, chunks, thread, seal);
  ticks_t end = log->has_ended ? thread->ended : clock_now();
  end = end > log->sealed_until ? end : log->sealed_until;
  chunk_end(chunks, mark, CHUNK_TOTALS, thread->id, log->sealed_until, end);
  if (seal)
    log->sealed_until = end;
}

static void visit_thread(const struct turn *turn, struct thread *thread) {
  int state = LOAD(thread->state);
  if (state != THREAD_RUNNING && state != THREAD_ENDED)
    return;
  thread->log.has_ended = state == THREAD_ENDED;
  facts_write_thread(&facts, thread);
  CALL_HOOKS(drain_thread, turn, thread);
  if (thread->log.has_ended)
    write_totals(&data, thread, true);
  else if (turn->totals)
    write_totals(turn->totals, thread, turn->seal);
  CALL_HOOKS(define_thread_ids, &facts, thread);
  if (thread->log.has_ended)
    thread_release(thread);
}

static void append_facts(ticks_t now) {
  chunk_end(&facts, facts_mark, CHUNK_FACTS, 0, now, now);
  file_append(&facts);
  facts_mark = chunk_begin(&facts);
}

static void take_turn(enum totals totals) {
  struct turn turn = {.facts = &facts, .data = &data, .seal = totals == TOTALS_SEALED};
  if (totals != TOTALS_NONE)
    turn.totals = turn.seal ? &data : &snapshot;
  CALL_HOOKS(begin_turn, &turn);
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    visit_thread(&turn, thread);
  CALL_HOOKS(write_process_data, &turn);
  CALL_HOOKS(define_process_ids, &facts);
  // Last, since the frames in any record above refer to modules.
  facts_write_modules(&facts);
  budget_write_changes(&facts);
  if (totals == TOTALS_SEALED)
    facts_write_status(&facts);

  ticks_t now = clock_now();
  append_facts(now);
  file_append(&data);

  if (totals == TOTALS_SNAPSHOT) {
    size_t mark = chunk_begin(&snapshot);
    facts_write_status(&snapshot);
    chunk_end(&snapshot, mark, CHUNK_FACTS, 0, now, now);
    file_write_snapshot(&snapshot, now);
  }
}

void turn_empty_rings(void) {
  take_turn(TOTALS_NONE);
}

// A look costs most in waking and in cold caches. So one that is nearly due comes with another, and the rest
// wait for their own time. A subsystem that names no time looks whenever any other does.
uint64_t turn_look_at_threads(uint64_t now_ns, bool is_forced) {
  RESET_BY_FORK static struct { uint64_t nearly_ns, due_ns; } looks[ORDER_LIMIT];
  uint64_t next_ns = now_ns + longest_look_gap_ns;
  for (size_t i = 0; i < subsystem_count; i++) {
    if (!subsystems[i]->look)
      continue;
    if (is_forced || now_ns >= looks[i].nearly_ns) {
      uint64_t gap_ns = subsystems[i]->look(&facts);
      bool is_named = gap_ns < longest_look_gap_ns;
      looks[i].nearly_ns = is_named ? now_ns + gap_ns - gap_ns / 3 : 0;
      looks[i].due_ns = now_ns + (is_named ? gap_ns : longest_look_gap_ns);
    }
    next_ns = looks[i].due_ns < next_ns ? looks[i].due_ns : next_ns;
  }
  return next_ns;
}

void turn_write_all(bool is_milestone) {
  modules_retry_misses();
  ticks_t now = clock_now();
  bool seal = is_milestone || !last_sealed || now - last_sealed >= now / PERIODS_PER_RUN;
  if (seal)
    last_sealed = now;
  take_turn(seal ? TOTALS_SEALED : TOTALS_SNAPSHOT);
}

void turn_leave_thread(void) {
  CALL_HOOKS(leave_writer_thread);
  facts_note_writers_end();
}

void turn_finish(enum ending ending, int status, pid_t tid, pid_t sender) {
  CALL_HOOKS(finish, &facts);
  take_turn(TOTALS_SEALED);
  ticks_t now = clock_now();
  RECORD(&facts, RECORD_ENDING, ending, zigzag(status), now, (uint64_t)tid, (uint64_t)sender);
  append_facts(now);
}
