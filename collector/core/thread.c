#include "core/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/process.h"
#include "signals/masks.h"
#include "signals/stack.h"

// Slots of ended threads wait for the writer, so many short threads must hurry it.
enum { ENDED_THREADS_PER_WAKE = 32 };

THREAD_LOCAL struct thread *current_thread;

static struct thread *slots;
static pthread_key_t exit_key;
static uint32_t next_id;
static uint32_t ended_count;

// Threads that run or are about to.
static int living_count;

static struct thread *claim_slot(void) {
  for (struct thread *slot = threads_first(); slot; slot = slot->next)
    if (LOAD(slot->state) == THREAD_FREE && COMPARE_AND_SWAP(slot->state, THREAD_FREE, THREAD_CLAIMED))
      return slot;

  struct thread *slot = pages_allocate(sizeof *slot);
  if (!slot)
    return NULL;
  slot->state = THREAD_CLAIMED;
  do
    slot->next = threads_first();
  while (!COMPARE_AND_SWAP(slots, slot->next, slot));
  return slot;
}

void threads_count_living(int change) {
  // After pthread_exit in main, the process lasts as long as any thread, and the writer must not be that one.
  if (FETCH_ADD(living_count, change) + change == 0)
    process_finish(ENDING_LAST_THREAD, 0);
}

int threads_living(void) {
  return LOAD(living_count);
}

static void detach(void *unused) {
  (void)unused;
  struct thread *thread = current_thread;
  if (!thread)
    return;
  STORE(current_thread, NULL);
  sampler_detach(&thread->sampler);
  signal_stack_detach();
  thread->cpu_ns_at_end = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  sched_getaffinity(0, sizeof thread->allowed_cpus_at_end, thread->allowed_cpus_at_end);
  thread->ended = clock_now();
  STORE(thread->state, THREAD_ENDED);
  if (FETCH_ADD(ended_count, 1) % ENDED_THREADS_PER_WAKE == ENDED_THREADS_PER_WAKE - 1)
    writer_wake();
  threads_count_living(-1);
}

bool threads_start(void) {
  return pthread_key_create(&exit_key, detach) == 0;
}

uint32_t threads_take_id(void) {
  return FETCH_ADD(next_id, 1);
}

struct thread *thread_attach(const struct thread_origin *origin) {
  int saved_errno = errno;
  struct thread *thread = claim_slot();
  if (thread) {
    threads_count_living(1);
    thread->id = origin->id;
    thread->tid = (pid_t)syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    thread->start_frame = origin->start_routine ? unwind_frame_at(origin->start_routine) : 0;
    thread->made_by_mpi = origin->made_by_mpi;
    thread->stack = origin->stack_size ? unwind_new_stack(origin->stack_size) : unwind_own_stack();
    thread->started = clock_now();
    thread->cpu_ns_at_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    pthread_setspecific(exit_key, thread);
    signal_stack_attach(&thread->signal_stack);
    masks_attach(origin->maker_blocks_sampling);
    sampler_attach(&thread->sampler, thread->tid);
    STORE(thread->state, THREAD_RUNNING);
    STORE(current_thread, thread);
  }
  errno = saved_errno;
  return thread;
}

struct thread *threads_first(void) {
  return LOAD(slots);
}

void thread_release(struct thread *thread) {
  map_free(&thread->log.unsealed_samples);
  thread->log = (struct thread_log){0};
  thread->call = (struct active_call){0};
  thread->mpi = NULL;
  thread->openmp = NULL;
  thread->mpi_ticks = 0;
  STORE(thread->state, THREAD_FREE);
}
