// Follows a job that starts a process group of its own, as `timeout` does.
//
// Where we lead the group, the job alone would have led it, and so could not have left. Its new group must
// therefore get what ours does: the signals, the terminal, and a SIGKILL.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct group {
  pid_t job;
  bool may_have_terminal;
  bool has_terminal;
  pid_t keeper; // kills the job's group if we are killed; 0 until the job has left
};

// Before the descriptors that the job inherits are closed.
struct group group_of(pid_t job);

bool group_is_ours_to_lead(void);

bool group_has_left(const struct group *group);

// The kernel doesn't tell of a change of group, so call it now and then.
void group_follow(struct group *group);

// Once the job has ended.
void group_release(const struct group *group);
