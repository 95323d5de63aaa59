// The memory controller of this process's cgroup and its ancestors, in version 1 or 2. For the writer thread.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One folder of the hierarchy is named by the length of its path, which is a prefix of `path`.
struct cgroup {
  int version; // 0 when there is no controller
  char path[PATH_MAX];
  size_t root_length;
};

struct cgroup_usage {
  uint64_t bytes, oom_kills;
};

// `membership` and `mounts` are the paths of /proc/self/cgroup and /proc/self/mountinfo.
void cgroup_find(struct cgroup *cgroup, const char *membership, const char *mounts);

// 0 at the root.
size_t cgroup_parent(const struct cgroup *cgroup, size_t folder);

// The same for every process on this host, whatever its namespaces. It tells nothing of the folder's name.
uint64_t cgroup_identity(const struct cgroup *cgroup, size_t folder);

// Each figure may be UNKNOWN.
uint64_t cgroup_limit(const struct cgroup *cgroup, size_t folder);
struct cgroup_usage cgroup_usage(const struct cgroup *cgroup, size_t folder);
