// Prints what the collector makes of the files that stand for /proc/self/cgroup and /proc/self/mountinfo.
#include <stdio.h>
#include <string.h>

#include "memory/cgroup.h"

int main(int argc, char **argv) {
  static struct cgroup cgroup;
  cgroup_find(&cgroup, argv[argc - 2], argv[argc - 1]);
  for (size_t folder = cgroup.version ? strlen(cgroup.path) : 0; folder;
       folder = cgroup_parent(&cgroup, folder)) {
    struct cgroup_usage usage = cgroup_usage(&cgroup, folder);
    printf("%.*s: %ld %ld %ld\n", (int)folder, cgroup.path, cgroup_limit(&cgroup, folder), usage.bytes,
           usage.oom_kills);
  }
}
