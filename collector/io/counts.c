#include "io/counts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/compiler.h"
#include "core/small_file.h"
#include "io/records.h"

// Bytes read, bytes written, reads and writes: the first lines of the file.
enum { COUNT_KINDS = 4 };

struct counts {
  uint64_t values[COUNT_KINDS];
};

RESET_BY_FORK static struct counts main_at_start, process_at_start;

static bool read_counts(const char *path, struct counts *counts) {
  char text[256];
  small_file_read(path, text, sizeof text);
  char *rest = text;
  for (int i = 0; i < COUNT_KINDS; i++) {
    rest = strchr(rest, ':');
    if (!rest)
      return false;
    counts->values[i] = strtoull(rest + 1, &rest, 10);
  }
  return true;
}

void io_counts_start(void) {
  read_counts("/proc/thread-self/io", &main_at_start);
  read_counts("/proc/self/io", &process_at_start);
}

static uint64_t growth(uint64_t start, uint64_t now) {
  return now > start ? now - start : 0;
}

// The record also tells a reader that files were looked for, so it is written even without any counts.
void io_counts_write(struct buffer *totals, pid_t main_tid) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/io", main_tid);
  struct counts of_main;
  struct counts of_process;
  struct counts of_writer;
  size_t mark = record_begin(totals, RECORD_IO_COUNTS);
  if (read_counts(path, &of_main) && read_counts("/proc/self/io", &of_process) &&
      read_counts("/proc/thread-self/io", &of_writer)) {
    for (int i = 0; i < COUNT_KINDS; i++)
      buffer_number(totals, growth(main_at_start.values[i], of_main.values[i]));
    for (int i = 0; i < COUNT_KINDS; i++)
      buffer_number(totals, growth(process_at_start.values[i] + of_writer.values[i], of_process.values[i]));
  }
  record_end(totals, mark);
}
