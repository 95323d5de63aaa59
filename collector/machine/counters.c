#include "machine/counters.h"

#include <errno.h>
#include <link.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/settings.h"
#include "core/small_file.h"
#include "writer/file.h"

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
static int open_count;

void counters_start(void) {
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
  static bool was_written;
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

void counters_open(struct buffer *facts, struct thread_counters *counters, pid_t tid) {
  if (counters->was_tried)
    return;
  counters->was_tried = true;
  if (!refusal && !file_has_own_descriptors())
    refusal = COUNTERS_NO_DESCRIPTORS;
  if (!refusal && open_count < MAX_COUNTED_THREADS)
    open_events(counters, tid);
  if (refusal)
    write_refusal(facts);
}

static struct counter_reading read_counter(const struct thread_counters *counters, int index) {
  struct counter_reading now = {0};
  if (counters->descriptors[index] >= 0 && read(counters->descriptors[index], &now, sizeof now) < 0)
    return (struct counter_reading){0};
  const struct counter_reading *earlier = &counters->earlier[index];
  return (struct counter_reading){earlier->count + now.count, earlier->enabled_ns + now.enabled_ns,
                                  earlier->counted_ns + now.counted_ns};
}

void counters_write(struct buffer *totals, const struct thread_counters *counters) {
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

void counters_close(struct thread_counters *counters) {
  if (!counters->is_open)
    return;
  for (int i = 0; i < COUNTER_COUNT; i++)
    if (counters->descriptors[i] >= 0)
      close(counters->descriptors[i]);
  counters->is_open = false;
  open_count--;
}

void counters_suspend(struct thread_counters *counters) {
  if (!counters->is_open)
    return;
  for (int i = 0; i < COUNTER_COUNT; i++)
    counters->earlier[i] = read_counter(counters, i);
  counters_close(counters);
  counters->was_tried = false;
}
