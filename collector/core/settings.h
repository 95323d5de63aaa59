// What `ranklens record` passes in the environment.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct settings {
  char directory[PATH_MAX];
  uint64_t sample_period_ns;
  uint64_t budget_bytes;
  bool uses_counters, uses_cuda, samples_allocations;
  // The process that `record` started, and not a descendant of it.
  bool started_directly;
};

extern struct settings settings;

// False when this process is not to be recorded.
bool settings_read(void);

// Names each variable whose value was refused, and what is used instead. Of a job's ranks only the first
// does.
void settings_warn_of_refused(void);
