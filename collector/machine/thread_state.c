// Closes each thread's totals with where it stands now: its position, its clocks and its losses.
#include "core/thread.h"
#include "machine/blocked.h"
#include "machine/scheduler.h"
#include "mpi/mpi_thread.h"
#include "sampler/sampler.h"
#include "writer/buffer.h"

#define ORDER_OF_THREAD_STATE 55

struct thread_clocks {
  uint64_t cpu_ns, run_queue_ns;
};

// Says whether the run-queue time is of now: a thread that has gone can't be asked, and keeps its last
// figure.
static bool read_scheduler(const struct thread *thread, struct thread_clocks *clocks) {
  bool has_ended = thread->log.has_ended;
  uint64_t cpu_ns = has_ended ? thread->cpu_ns_at_end : clock_ns(thread->cpu_clock);
  if (cpu_ns > thread->cpu_ns_at_start)
    clocks->cpu_ns = cpu_ns - thread->cpu_ns_at_start;
  return !has_ended && scheduler_read_run_queue(thread->tid, &clocks->run_queue_ns);
}

static void write_position(struct buffer *totals, const struct thread *thread) {
  const struct sample_log *samples = &sampler_of(thread)->log;
  const struct blocked_log *blocked = blocked_log_of(thread);
  RECORD(totals, RECORD_POSITION, samples->newest_node, samples->newest_sample, blocked->reason,
         blocked->resting_node, blocked->reason ? blocked->resting_since : 0);
}

static void write_state(struct buffer *totals, struct thread *thread, bool seal) {
  (void)seal;
  if (!thread->log.has_ended)
    write_position(totals, thread);
  struct thread_clocks *clocks = thread->locals[ORDER_OF_THREAD_STATE];
  bool has_run_queue = read_scheduler(thread, clocks);
  const struct mpi_thread *mpi = LOAD(thread->locals[ORDER_OF_MPI]);
  RECORD(totals, RECORD_THREAD_STATE, thread->log.has_ended, clocks->cpu_ns, clocks->run_queue_ns,
         LOAD(sampler_of(thread)->ring.dropped), mpi ? LOAD(mpi->ring.dropped) : 0, has_run_queue);
}

static void release_thread(struct thread *thread) {
  struct thread_clocks *clocks = thread->locals[ORDER_OF_THREAD_STATE];
  *clocks = (struct thread_clocks){0};
}

SUBSYSTEM(ORDER_OF_THREAD_STATE, .local_size = sizeof(struct thread_clocks),
          .write_thread_totals = write_state, .release_thread = release_thread);
