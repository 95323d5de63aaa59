// Closes each thread's totals with where it stands now: its position, its clocks, its losses and its faults.
#include <sys/resource.h>

#include "core/thread.h"
#include "machine/blocked.h"
#include "machine/scheduler.h"
#include "mpi/mpi_thread.h"
#include "sampler/sampler.h"
#include "writer/buffer.h"

#define ORDER_OF_THREAD_STATE 55

struct thread_clocks {
  uint64_t cpu_ns, run_queue_ns;
  // The thread reads these itself: it may have run another program before, and can't be asked once it has
  // gone.
  struct thread_usage at_start, at_end;
  // As of `cpu_ns`.
  struct thread_usage usage;
  bool has_usage, has_run_queue;
};

static uint64_t ns_of(struct timeval time) {
  return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static struct thread_usage own_usage(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  return (struct thread_usage){ns_of(usage.ru_utime), ns_of(usage.ru_stime), (uint64_t)usage.ru_minflt,
                               (uint64_t)usage.ru_majflt};
}

static struct thread_clocks *clocks_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_THREAD_STATE];
}

static void start_thread(struct thread *thread, const struct thread_origin *origin) {
  (void)origin;
  clocks_of(thread)->at_start = own_usage();
}

static void end_thread(struct thread *thread) {
  clocks_of(thread)->at_end = own_usage();
}

static uint64_t growth(uint64_t start, uint64_t now) {
  return now > start ? now - start : 0;
}

// False when the thread can't be asked.
static bool read_usage(const struct thread *thread, struct thread_usage *usage) {
  const struct thread_clocks *clocks = clocks_of(thread);
  struct thread_usage now;
  if (thread->log.has_ended)
    now = clocks->at_end;
  else if (!scheduler_read_usage(thread->tid, &now))
    return false;
  const struct thread_usage *start = &clocks->at_start;
  *usage = (struct thread_usage){growth(start->user_ns, now.user_ns), growth(start->system_ns, now.system_ns),
                                 growth(start->minor_faults, now.minor_faults),
                                 growth(start->major_faults, now.major_faults)};
  return true;
}

// A thread that has gone can't be asked, and keeps its last run-queue time. One that has not run since it was
// last asked, as MPI's helpers seldom do, has nothing new.
static void read_clocks(const struct thread *thread, struct thread_clocks *clocks) {
  bool has_ended = thread->log.has_ended;
  uint64_t cpu_ns = has_ended ? thread->cpu_ns_at_end : clock_ns(thread->cpu_clock);
  if (!has_ended && clocks->has_usage && cpu_ns - thread->cpu_ns_at_start == clocks->cpu_ns)
    return;
  if (cpu_ns > thread->cpu_ns_at_start)
    clocks->cpu_ns = cpu_ns - thread->cpu_ns_at_start;
  clocks->has_run_queue = !has_ended && scheduler_read_run_queue(thread->tid, &clocks->run_queue_ns);
  clocks->usage = (struct thread_usage){0};
  clocks->has_usage = read_usage(thread, &clocks->usage);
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
  struct thread_clocks *clocks = clocks_of(thread);
  read_clocks(thread, clocks);
  struct thread_usage usage = clocks->usage;
  const struct mpi_thread *mpi = LOAD(thread->locals[ORDER_OF_MPI]);
  RECORD(totals, RECORD_THREAD_STATE, thread->log.has_ended, clocks->cpu_ns, clocks->run_queue_ns,
         LOAD(sampler_of(thread)->ring.dropped), mpi ? LOAD(mpi->ring.dropped) : 0, clocks->has_run_queue,
         clocks->has_usage, usage.user_ns, usage.system_ns, usage.minor_faults, usage.major_faults);
}

static void release_thread(struct thread *thread) {
  *clocks_of(thread) = (struct thread_clocks){0};
}

SUBSYSTEM(ORDER_OF_THREAD_STATE, .local_size = sizeof(struct thread_clocks), .start_thread = start_thread,
          .end_thread = end_thread, .write_thread_totals = write_state, .release_thread = release_thread);
