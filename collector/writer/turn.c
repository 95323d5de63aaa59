#include "writer/turn.h"

#include "core/thread.h"
#include "cuda/output.h"
#include "machine/blocked_stack.h"
#include "machine/topology.h"
#include "mpi/output.h"
#include "offload/output.h"
#include "openmp/output.h"
#include "writer/budget.h"
#include "writer/facts.h"
#include "writer/file.h"
#include "writer/samples.h"
#include "writer/thread_totals.h"

// Totals are appended ("sealed") in periods that lengthen with the run, so their size grows with the
// logarithm of its length. In between they go to a snapshot that is overwritten, so a kill still loses only
// one turn.
#ifndef PERIODS_PER_RUN
#define PERIODS_PER_RUN 64
#endif

enum totals { TOTALS_NONE, TOTALS_SNAPSHOT, TOTALS_SEALED };

// Facts go into the file before the data that refers to them, but are gathered after it.
static struct buffer facts, data, snapshot;
static size_t facts_mark;
static ticks_t last_sealed;

void turn_start(void) {
  facts_mark = chunk_begin(&facts);
  facts_write_process(&facts);
  blocked_stack_start();
  counters_start();
}

static void start_counting(struct thread *thread) {
  if (!thread->made_by_mpi && LOAD(thread->state) == THREAD_RUNNING)
    counters_open(&facts, &thread->log.counters, thread->tid);
}

static void visit_thread(struct thread *thread, enum totals totals) {
  int state = LOAD(thread->state);
  if (state != THREAD_RUNNING && state != THREAD_ENDED)
    return;
  facts_write_thread(&facts, thread);
  if (totals != TOTALS_NONE)
    start_counting(thread);
  samples_drain(&data, &facts, thread);
  mpi_output_drain(&data, thread);

  bool has_ended = state == THREAD_ENDED;
  if (has_ended || totals == TOTALS_SEALED)
    thread_totals_write(&data, thread, has_ended, true);
  else if (totals == TOTALS_SNAPSHOT)
    thread_totals_write(&snapshot, thread, false, false);
  mpi_output_sites(&facts, thread);

  if (has_ended) {
    counters_close(&thread->log.counters);
    mpi_output_release(thread);
    openmp_output_release(thread);
    offload_output_release(thread);
    thread_release(thread);
  }
}

static void append_facts(ticks_t now) {
  chunk_end(&facts, facts_mark, CHUNK_FACTS, 0, now, now);
  file_append(&facts);
  facts_mark = chunk_begin(&facts);
}

static void take_turn(enum totals totals) {
  static bool wrote_topology;
  if (!wrote_topology)
    topology_write(&facts);
  wrote_topology = true;
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    visit_thread(thread, totals);
  cuda_timeline_drain(&data);
  if (totals != TOTALS_NONE)
    cuda_output_totals(totals == TOTALS_SEALED ? &data : &snapshot, totals == TOTALS_SEALED);
  cuda_output_facts(&facts);
  mpi_output_facts(&facts);
  openmp_output_facts(&facts);
  offload_output_facts(&facts);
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

uint64_t turn_look_at_threads(void) {
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    start_counting(thread);
  return blocked_look(&facts);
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
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    counters_suspend(&thread->log.counters);
  facts_note_writers_end();
}

void turn_finish(enum ending ending, int status, pid_t tid) {
  cuda_output_drivers(&facts);
  take_turn(TOTALS_SEALED);
  ticks_t now = clock_now();
  RECORD(&facts, RECORD_ENDING, ending, zigzag(status), now, (uint64_t)tid);
  append_facts(now);
}
