#include "writer/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/futex.h"
#include "core/settings.h"
#include "core/symbols.h"
#include "core/warn.h"
#include "signals/masks.h"
#include "writer/facts.h"
#include "writer/file.h"
#include "writer/short_programs.h"
#include "writer/turn.h"
#include "writer/wake.h"
#include "writer/writer_thread.h"

static const uint64_t turn_interval_ns = 500 * NS_PER_MS;

// A descendant that ends sooner, without calling MPI, leaves no file: job scripts run many such commands. Nor
// does a wrapper that calls exec sooner.
static const uint64_t brief_process_ns = 50 * NS_PER_MS;

// The process that `record` started gets its file sooner, so that an early kill leaves one.
static const uint64_t brief_wrapper_ns = 10 * NS_PER_MS;

// How long a process waits for a file system that does not answer: at exit, and when it is killed or execs.
static const uint64_t finish_limit_ns = 10 * NS_PER_SECOND;
static const uint64_t hurried_limit_ns = NS_PER_SECOND;

// A forked child's writer is dormant until it is needed, and can't be woken during an exec.
static enum { AWAKE, DORMANT, HELD } dormancy;

RESET_BY_FORK static uint32_t has_finished, execs_answered, handovers; // futexes
RESET_BY_FORK static bool flush_wanted, exec_is_near, leave_wanted, is_gone;
RESET_BY_FORK static enum ending final_ending;
static int final_status;
static pid_t final_tid, final_sender;

// Then it keeps still for a turn, so that the exec cuts no write short.
static void answer_exec(bool is_worth_a_file) {
  if (is_worth_a_file)
    turn_finish(ENDING_EXEC, 0, 0, 0);
  uint32_t wakes = LOAD(writer_wake_count);
  announce_change(&execs_answered);
  wait_for_change(&writer_wake_count, wakes, clock_ns(CLOCK_MONOTONIC) + turn_interval_ns);
}

static uint64_t first_turn_ns(void) {
  if (settings.forked_by)
    return clock_first_anchor.monotonic_ns + brief_process_ns;
  return clock_ns(CLOCK_MONOTONIC) + (settings.started_directly ? brief_wrapper_ns : brief_process_ns);
}

// Returns whether the recording is over. If not, the next thread goes on with it.
static bool take_turns(void) {
  RESET_BY_FORK static uint64_t next_turn_ns;
  RESET_BY_FORK static uint32_t answered_wakes;
  RESET_BY_FORK static bool has_written;
  if (!next_turn_ns) {
    next_turn_ns = first_turn_ns();
    turn_start();
  }
  uint64_t next_look_ns = clock_ns(CLOCK_MONOTONIC) + brief_process_ns;
  for (;;) {
    uint32_t wakes = LOAD(writer_wake_count);
    if (COMPARE_AND_SWAP(leave_wanted, true, false)) {
      answered_wakes = LOAD(writer_wake_count);
      return false;
    }
    enum ending ending = LOAD(final_ending);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    bool is_flush = __atomic_exchange_n(&flush_wanted, false, __ATOMIC_ACQ_REL);
    uint32_t wishes = __atomic_exchange_n(&writer_wishes, 0, __ATOMIC_ACQ_REL);
    bool is_due = is_flush || wishes & WISH_TURN || now_ns >= next_turn_ns;
    if (ending) {
      if (has_written || is_due || settings.started_directly || short_programs_add())
        turn_finish(ending, final_status, final_tid, final_sender);
      return true;
    }
    if (__atomic_exchange_n(&exec_is_near, false, __ATOMIC_ACQ_REL)) {
      answer_exec(has_written || is_due);
      answered_wakes = wakes;
      continue;
    }
    // A flush comes at a milestone, and the time before it must not be given to what the threads do after.
    bool must_look = is_flush || wishes & WISH_LOOK;
    if (must_look || now_ns >= next_look_ns)
      next_look_ns = turn_look_at_threads(now_ns, must_look);
    if (is_due) {
      turn_write_all(is_flush);
      has_written = true;
      next_turn_ns = now_ns + turn_interval_ns;
    } else if (wakes != answered_wakes) {
      turn_empty_rings();
      has_written = true;
    }
    answered_wakes = wakes;
    wait_for_change(&writer_wake_count, wakes, next_look_ns < next_turn_ns ? next_look_ns : next_turn_ns);
  }
}

// ThreadSanitizer's, if the program has it. It sees this thread's calls to libc but not its atomics, and
// would report races. Preloaded in front of us, it does not know of this thread, and these would crash.
typedef void annotation(const char *file, int line);
static annotation *ignore_writes_begin, *ignore_writes_end;

// The last thread runs the exit handlers, and they need the program's descriptors. A seccomp filter may be
// for all threads.
static bool must_be_joined(enum ending ending) {
  return ending == ENDING_LAST_THREAD || ending == ENDING_SECCOMP;
}

static void *run(void *unused) {
  (void)unused;
  prctl(PR_SET_NAME, "ranklens");
  if (ignore_writes_begin)
    ignore_writes_begin(__FILE__, __LINE__);
  file_isolate_descriptors();
  announce_change(&handovers);
  bool is_over = take_turns();
  if (is_over)
    file_close();
  else
    turn_leave_thread();
  if (ignore_writes_end)
    ignore_writes_end(__FILE__, __LINE__);
  if (!is_over) {
    announce_change(&handovers);
    return NULL;
  }
  // ThreadSanitizer fails a program that leaves an ended thread neither joined nor detached.
  if (!must_be_joined(LOAD(final_ending)))
    writer_thread_detach();
  announce_change(&has_finished);
  return NULL;
}

bool writer_start(void) {
  ignore_writes_begin = symbols_dlsym()(RTLD_NEXT, "AnnotateIgnoreWritesBegin");
  ignore_writes_end = symbols_dlsym()(RTLD_NEXT, "AnnotateIgnoreWritesEnd");
  // The program must not find our failed search as its own error.
  dlerror();
  facts_start();
  int error = writer_thread_create(run);
  if (error)
    warn_once("can't start a thread (%s), so this process runs unrecorded", strerror(error));
  return !error;
}

bool writer_can_follow_fork(void) {
  return writer_thread_can_follow_fork();
}

void writer_start_in_child(void) {
  STORE(dormancy, DORMANT);
}

bool writer_is_dormant(void) {
  return LOAD(dormancy) != AWAKE;
}

// With signals blocked: a handler that exits between the two steps would wait for a thread that is not there.
void writer_awaken(void) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  masks_set(SIG_BLOCK, &all, &previous);
  if (COMPARE_AND_SWAP(dormancy, DORMANT, AWAKE) && writer_thread_create(run) != 0) {
    STORE(is_gone, true);
    announce_change(&has_finished);
  }
  masks_set(SIG_SETMASK, &previous, NULL);
}

void writer_flush(void) {
  STORE(flush_wanted, true);
  if (writer_is_dormant())
    writer_awaken();
  writer_wake();
}

static void await(uint32_t *answer, uint32_t before, uint64_t limit_ns) {
  uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + limit_ns;
  while (!LOAD(is_gone) && LOAD(*answer) == before && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
    wait_for_change(answer, before, deadline_ns);
}

static void wake_and_await(uint32_t *answer, uint32_t before, uint64_t limit_ns) {
  writer_wake();
  await(answer, before, limit_ns);
}

bool writer_suspend(void) {
  if (LOAD(is_gone))
    return false;
  await(&handovers, 0, finish_limit_ns); // it may not have started yet
  uint32_t before = LOAD(handovers);
  STORE(leave_wanted, true);
  wake_and_await(&handovers, before, finish_limit_ns);
  if (COMPARE_AND_SWAP(leave_wanted, true, false)) // the file system holds it
    return false;
  writer_thread_join();
  file_hold();
  return true;
}

void writer_resume(void) {
  uint32_t before = LOAD(handovers);
  int error = writer_thread_create(run);
  if (error && !settings.forked_by)
    warn_once(
        "can't start a thread in the program's new namespace (%s); the program runs on, but is no longer "
        "recorded",
        strerror(error));
  STORE(is_gone, error != 0);
  while (!error && LOAD(handovers) == before)
    await(&handovers, before, finish_limit_ns);
  file_let_go(!error);
}

void writer_before_exec(void) {
  if (COMPARE_AND_SWAP(dormancy, DORMANT, HELD) || writer_is_dormant())
    return;
  uint32_t before = LOAD(execs_answered);
  STORE(exec_is_near, true);
  wake_and_await(&execs_answered, before, hurried_limit_ns);
}

void writer_after_failed_exec(void) {
  COMPARE_AND_SWAP(dormancy, HELD, DORMANT);
}

void writer_finish(enum ending ending, int status, pid_t sender) {
  if (!LOAD(final_ending)) {
    final_status = status;
    final_sender = sender;
    final_tid = (pid_t)syscall(SYS_gettid);
    STORE(final_ending, ending);
  }
  // A child that lasted is worth a file even if it did nothing: it may be a worker that got no task.
  if (writer_is_dormant() && clock_ns(CLOCK_MONOTONIC) >= first_turn_ns())
    writer_awaken();
  if (writer_is_dormant())
    return;
  wake_and_await(&has_finished, 0, ending == ENDING_SIGNAL ? hurried_limit_ns : finish_limit_ns);
  if (must_be_joined(ending) && LOAD(has_finished) && !LOAD(is_gone))
    writer_thread_join();
}
