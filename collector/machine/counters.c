// Hardware counters of the program's threads, in user mode, where the kernel allows them. The writer thread
// opens them, so the descriptors are in its own table and the program never sees them.
#include <errno.h>
#include <link.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/settings.h"
#include "core/small_file.h"
#include "core/thread.h"
#include "writer/buffer.h"
#include "writer/file.h"

#define ORDER_OF_COUNTERS 60

// Cycles, instructions and cache misses.
enum { COUNTER_COUNT = 3 };

struct counter_reading {
  uint64_t count, enabled_ns, counted_ns;
};

struct thread_counters {
  bool was_tried, is_open;
  int descriptors[COUNTER_COUNT];                // -1 for an event that this processor lacks
  struct counter_reading earlier[COUNTER_COUNT]; // from earlier writer threads
};

// Three descriptors each, well inside the usual limit of 1,024.
enum { MAX_COUNTED_THREADS = 128 };

// Tests on machines without counters take the same path with events that every kernel has.
#ifdef COUNT_SOFTWARE_EVENTS
static const uint32_t event_type = PERF_TYPE_SOFTWARE;
static const uint64_t events[COUNTER_COUNT] = {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_TASK_CLOCK,
                                               PERF_COUNT_SW_PAGE_FAULTS};
#else
static const uint32_t event_type = PERF_TYPE_HARDWARE;
static const uint64_t events[COUNTER_COUNT] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                                               PERF_COUNT_HW_CACHE_MISSES};
#endif

static enum counters_refusal refusal;
RESET_BY_FORK static int open_count;

static void prepare(void) {
  if (!settings.uses_counters)
    refusal = COUNTERS_TURNED_OFF;
  // A processor has few counters, and taking some would change what the program itself measures.
  for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
    if (strstr(library->l_name, "/libpapi.") || strstr(library->l_name, "/liblikwid."))
      refusal = COUNTERS_LEFT_TO_PROGRAM;
}

static int open_event(uint64_t event, pid_t tid) {
  struct perf_event_attr attributes = {
      .type = event_type,
      .size = PERF_ATTR_SIZE_VER0,
      .config = event,
      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
      .exclude_kernel = 1,
      .exclude_hv = 1,
  };
  return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void write_refusal(struct buffer *facts) {
  RESET_BY_FORK static bool was_written;
  if (was_written)
    return;
  was_written = true;
  char paranoid[16];
  small_file_read("/proc/sys/kernel/perf_event_paranoid", paranoid, sizeof paranoid);
  RECORD(facts, RECORD_COUNTERS_REFUSED, refusal, zigzag(strtol(paranoid, NULL, 10)));
}

static void open_events(struct thread_counters *counters, pid_t tid) {
  counters->descriptors[0] = open_event(events[0], tid);
  if (counters->descriptors[0] < 0) {
    if (errno == EACCES || errno == EPERM)
      refusal = COUNTERS_FORBIDDEN;
    else if (errno != ESRCH && errno != EMFILE) // those concern this thread alone
      refusal = COUNTERS_ABSENT;
    return;
  }
  for (int i = 1; i < COUNTER_COUNT; i++)
    counters->descriptors[i] = open_event(events[i], tid);
  counters->is_open = true;
  open_count++;
}

// The first refusal goes to `facts`.
static void start_counting(struct buffer *facts, const struct thread *thread) {
  struct thread_counters *counters = thread->locals[ORDER_OF_COUNTERS];
  if (LOAD(thread->state) != THREAD_RUNNING || thread->made_in_call || counters->was_tried)
    return;
  counters->was_tried = true;
  if (!refusal && !file_has_own_descriptors())
    refusal = COUNTERS_NO_DESCRIPTORS;
  if (!refusal && open_count < MAX_COUNTED_THREADS)
    open_events(counters, thread->tid);
  if (refusal)
    write_refusal(facts);
}

static uint64_t look_for_new_threads(struct buffer *facts) {
  for (const struct thread *thread = threads_first(); thread; thread = thread->next)
    start_counting(facts, thread);
  return UINT64_MAX;
}

static void begin_turn(const struct turn *turn) {
  if (turn->totals)
    look_for_new_threads(turn->facts);
}

static struct counter_reading read_counter(const struct thread_counters *counters, int index) {
  struct counter_reading now = {0};
  if (counters->descriptors[index] >= 0 && read(counters->descriptors[index], &now, sizeof now) < 0)
    return (struct counter_reading){0};
  const struct counter_reading *earlier = &counters->earlier[index];
  return (struct counter_reading){earlier->count + now.count, earlier->enabled_ns + now.enabled_ns,
                                  earlier->counted_ns + now.counted_ns};
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  (void)seal;
  const struct thread_counters *counters = thread->locals[ORDER_OF_COUNTERS];
  if (!counters->is_open)
    return;
  size_t mark = record_begin(totals, RECORD_COUNTERS);
  for (int i = 0; i < COUNTER_COUNT; i++) {
    struct counter_reading reading = read_counter(counters, i);
    buffer_number(totals, reading.count);
    buffer_number(totals, reading.enabled_ns);
    buffer_number(totals, reading.counted_ns);
  }
  record_end(totals, mark);
}

static void close_events(struct thread_counters *counters) {
  if (!counters->is_open)
    return;
  for (int i = 0; i < COUNTER_COUNT; i++)
    if (counters->descriptors[i] >= 0)
      close(counters->descriptors[i]);
  counters->is_open = false;
  open_count--;
}

static void release_thread(struct thread *thread) {
  struct thread_counters *counters = thread->locals[ORDER_OF_COUNTERS];
  close_events(counters);
  *counters = (struct thread_counters){0};
}

// Closes them but keeps their counts, from which the next writer thread goes on.
static void suspend(void) {
  for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
    struct thread_counters *counters = thread->locals[ORDER_OF_COUNTERS];
    if (!counters->is_open)
      continue;
    for (int i = 0; i < COUNTER_COUNT; i++)
      counters->earlier[i] = read_counter(counters, i);
    close_events(counters);
    counters->was_tried = false;
  }
}

SUBSYSTEM(ORDER_OF_COUNTERS, .local_size = sizeof(struct thread_counters), .prepare = prepare,
          .begin_turn = begin_turn, .write_thread_totals = write_totals, .release_thread = release_thread,
          .look = look_for_new_threads, .leave_writer_thread = suspend);
