// What `ranklens record` passes in the environment.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct settings {
  char directory[PATH_MAX];
  uint64_t sample_period_ns;
  uint64_t budget_bytes;
  bool uses_counters, uses_cuda, samples_allocations, follows_forks;
  // The process that `record` started, and not a descendant of it.
  bool started_directly;
  // In a forked child: its parent, and its nearest ancestor that was started by exec. Else 0.
  pid_t forked_by, forked_from;
};

extern struct settings settings;

// False when this process is not to be recorded.
bool settings_read(void);

// In the child.
void settings_note_fork(pid_t parent);

// Names each variable whose value was refused, and what is used instead. Of a job's ranks only the first
// does.
void settings_warn_of_refused(void);
