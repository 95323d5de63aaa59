// Watches resident memory from the writer thread, and writes readings of it, its limits and the heap.
//
// The OOM killer gives no warning, and a process can grow by a gigabyte between two turns. So while it grows
// the writer looks more often, and takes a turn at once each time that it is a step higher than ever before.
// Steps are geometric, which bounds the number of those turns.
#include <unistd.h>

#include "core/small_file.h"
#include "memory/census.h"
#include "memory/heap.h"
#include "memory/limits.h"
#include "memory/proc_text.h"
#include "memory/site_records.h"
#include "writer/file.h"
#include "writer/wake.h"

#define ORDER_OF_MEMORY 42

enum { GROWTH_STEP = 32, SMALLEST_STEP = 8 * 1024 * 1024, READINGS_PER_AGE = 16 };

static const uint64_t shortest_look_gap_ns = 10 * NS_PER_MS;
static const uint64_t young_look_gap_ns = 100 * NS_PER_MS;
static const uint64_t longest_look_gap_ns = 250 * NS_PER_MS;
// A short run has few turns, so until this age there are readings between them.
static const uint64_t young_ns = 8 * NS_PER_SECOND;
static const uint64_t shortest_reading_gap_ns = 50 * NS_PER_MS;

// Readings that wait for the next turn.
RESET_BY_FORK static struct buffer waiting;
RESET_BY_FORK static uint64_t last_reading_ns, highest_since_reading, highest_written;
RESET_BY_FORK static bool is_turn_for_growth, is_finishing;

RESET_BY_FORK static struct {
  uint64_t bytes;
  ticks_t time;
} highest;

static void note_resident(uint64_t bytes) {
  highest_since_reading = bytes > highest_since_reading ? bytes : highest_since_reading;
  if (bytes > highest.bytes) {
    highest.bytes = bytes;
    highest.time = clock_now();
  }
}

static void write_heap(struct buffer *chunks, struct buffer *facts, enum permanence permanence,
                       uint64_t resident, uint64_t high_water) {
  if (!heap_is_sampled())
    return;
  // Without the lock, a thread that has lost its CPU is halfway through the live bytes. They can wait.
  bool is_locked = census_lock();
  for (int attempt = 0; !is_locked && permanence == FINAL && attempt < 25; attempt++)
    is_locked = census_lock();
  if (!is_locked)
    return;
  census_take(resident, high_water, permanence == FINAL);
  site_records_write(chunks, facts, permanence);
  census_unlock();
}

// By thread, since the process's own file has no sizes once the main thread has ended.
static void write_reading(struct buffer *chunks, struct buffer *facts, enum permanence permanence,
                          bool has_limits) {
  static char status[16384];
  small_file_read("/proc/thread-self/status", status, sizeof status);
  uint64_t resident = text_kilobytes(status, "VmRSS:");
  uint64_t anonymous = text_kilobytes(status, "RssAnon:");
  uint64_t high_water = text_kilobytes(status, "VmHWM:");
  size_t mark = chunk_begin(chunks);
  if (resident != UNKNOWN) {
    note_resident(resident);
    RECORD(chunks, (enum record_kind)RECORD_RESIDENT, resident, highest_since_reading,
           anonymous <= resident ? resident - anonymous : 0,
           high_water == UNKNOWN ? highest.bytes : high_water, highest.time);
  }
  ticks_t now = clock_now();
  write_heap(chunks, facts, permanence, resident == UNKNOWN ? 0 : resident, high_water);
  if (has_limits)
    limits_write(chunks, status);
  chunk_end(chunks, mark, (enum chunk_kind)CHUNK_MEMORY, 0, now, now);
  if (permanence != IN_SNAPSHOT) {
    last_reading_ns = clock_ns(CLOCK_MONOTONIC);
    highest_since_reading = 0;
  }
}

static void write_turn(const struct turn *turn) {
  if (!turn->totals)
    return;
  heap_next_epoch();
  if (waiting.length)
    buffer_bytes(turn->data, waiting.block.data, waiting.length);
  waiting.length = 0;
  if (turn->seal || is_turn_for_growth)
    write_reading(turn->data, turn->facts, is_finishing ? FINAL : APPENDED, true);
  else
    write_reading(turn->totals, turn->facts, IN_SNAPSHOT, true);
  is_turn_for_growth = is_finishing = false;
}

static uint64_t read_resident(void) {
  char pages[128];
  small_file_read("/proc/thread-self/statm", pages, sizeof pages);
  uint64_t count = text_number(strchr(pages, ' '));
  return count == UNKNOWN ? 0 : count * (uint64_t)getpagesize();
}

static bool is_reading_due(void) {
  uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
  uint64_t age_ns = now_ns - clock_first_anchor.monotonic_ns;
  uint64_t gap_ns = now_ns - last_reading_ns;
  return age_ns < young_ns && gap_ns >= shortest_reading_gap_ns && gap_ns >= age_ns / READINGS_PER_AGE;
}

static uint64_t steady_gap_ns(void) {
  uint64_t gap_ns = (clock_ns(CLOCK_MONOTONIC) - clock_first_anchor.monotonic_ns) / READINGS_PER_AGE;
  if (gap_ns < young_look_gap_ns)
    return young_look_gap_ns;
  return gap_ns < longest_look_gap_ns ? gap_ns : longest_look_gap_ns;
}

static uint64_t look(struct buffer *facts) {
  RESET_BY_FORK static uint64_t gap_ns, last_bytes;
  strata_next_epoch();
  // Each file that is opened would for a moment take one of the program's descriptor numbers.
  if (!file_has_own_descriptors())
    return UINT64_MAX;
  uint64_t bytes = read_resident();
  note_resident(bytes);
  uint64_t step =
      highest_written / GROWTH_STEP > SMALLEST_STEP ? highest_written / GROWTH_STEP : SMALLEST_STEP;
  if (bytes > highest_written + step) {
    highest_written = bytes;
    is_turn_for_growth = true;
    writer_ask(WISH_TURN);
  } else if (is_reading_due()) {
    write_reading(&waiting, facts, APPENDED, false);
  }

  // Memory that only comes and goes below its peak needs no closer watch.
  bool grows_fast = bytes >= highest.bytes && bytes > last_bytes + step / 4;
  last_bytes = bytes;
  gap_ns = heap_watch_for_growth(4 * step) || grows_fast ? shortest_look_gap_ns : 2 * gap_ns;
  uint64_t steady_ns = steady_gap_ns();
  return gap_ns = gap_ns && gap_ns < steady_ns ? gap_ns : steady_ns;
}

static void finish(struct buffer *facts) {
  (void)facts;
  is_finishing = true;
}

SUBSYSTEM(ORDER_OF_MEMORY, .prepare = limits_prepare, .write_process_data = write_turn, .look = look,
          .finish = finish);
