#include "cuda/flusher.h"

#include <sys/prctl.h>

#include "core/futex.h"
#include "core/own_thread.h"
#include "cuda/activity.h"
#include "cuda/driver.h"
#include "cuda/inheritance.h"

static const uint64_t flush_interval_ns = 250 * NS_PER_MS;
static const uint64_t task_limit_ns = NS_PER_SECOND;
static const uint64_t last_flush_limit_ns = 5 * NS_PER_SECOND;

static uint32_t wake_count, round_count; // futexes
static uint32_t wanted_tasks, answered_wakes;
static bool is_stuck_at_exit;

static void do_tasks(uint32_t tasks) {
  if (tasks & TASK_START_UNIFIED)
    activity_start_unified();
  if (tasks & TASK_DESCRIBE_DEVICES)
    driver_describe_devices();
  if (tasks & (TASK_FLUSH | TASK_LAST_FLUSH))
    activity_flush(tasks & TASK_LAST_FLUSH);
}

// Before the first context and once the process is exiting, it calls CUPTI only when asked: the driver is
// being set up or taken down.
static void *run(void *unused) {
  (void)unused;
  prctl(PR_SET_NAME, "ranklens-cuda");
  bool has_context = false;
  bool is_exiting = false;
  uint64_t next_flush_ns = clock_ns(CLOCK_MONOTONIC) + flush_interval_ns;
  while (cuda_is_recorded()) {
    uint32_t wakes = LOAD(wake_count);
    uint32_t tasks = __atomic_exchange_n(&wanted_tasks, 0, __ATOMIC_ACQ_REL);
    bool is_due = clock_ns(CLOCK_MONOTONIC) >= next_flush_ns;
    has_context |= (tasks & TASK_DESCRIBE_DEVICES) != 0;
    is_exiting |= (tasks & TASK_LAST_FLUSH) != 0;
    do_tasks(is_due && has_context && !is_exiting ? tasks | TASK_FLUSH : tasks);
    STORE(answered_wakes, wakes);
    announce_change(&round_count);
    if (is_due)
      next_flush_ns = clock_ns(CLOCK_MONOTONIC) + flush_interval_ns;
    wait_for_change(&wake_count, wakes, next_flush_ns);
  }
  return NULL;
}

bool flusher_start(void) {
  pthread_t thread;
  // CUPTI and the driver run on its stack, so that is of the usual size.
  return own_thread_create(&thread, run, NULL, 0) == 0 && NEXT(pthread_detach)(thread) == 0;
}

void flusher_tell(enum flusher_task task) {
  __atomic_fetch_or(&wanted_tasks, task, __ATOMIC_ACQ_REL);
  announce_change(&wake_count);
}

void flusher_ask(enum flusher_task task) {
  if (LOAD(is_stuck_at_exit) || !cuda_is_recorded())
    return;
  flusher_tell(task);
  uint32_t wakes = LOAD(wake_count);
  uint64_t deadline_ns =
      clock_ns(CLOCK_MONOTONIC) + (task == TASK_LAST_FLUSH ? last_flush_limit_ns : task_limit_ns);
  do {
    uint32_t rounds = LOAD(round_count);
    if (LOAD(answered_wakes) >= wakes)
      return;
    wait_for_change(&round_count, rounds, deadline_ns);
  } while (clock_ns(CLOCK_MONOTONIC) < deadline_ns);
  STORE(is_stuck_at_exit, task == TASK_LAST_FLUSH);
}
