#include "memory/cgroup.h"

#include <stdio.h>

#include "core/memory.h"
#include "core/small_file.h"
#include "glibc/status.h"
#include "memory/proc_text.h"

static char text[8192];

static bool lists_memory(char *names) {
  for (const char *name = strsep(&names, ","); name; name = strsep(&names, ","))
    if (strcmp(name, "memory") == 0)
      return true;
  return false;
}

// Lines are "ID:CONTROLLERS:PATH". Where both versions are mounted, a controller named by version 1 is its.
static const char *find_membership(char *lines, int *version) {
  const char *path = NULL;
  for (char *line = strsep(&lines, "\n"); line && *version != 1; line = strsep(&lines, "\n")) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (line && (!*controllers || lists_memory(controllers))) {
      *version = *controllers ? 1 : 2;
      path = line;
    }
  }
  return path;
}

// mountinfo writes a space or a backslash in a path as \ and three octal digits.
static char *unescaped(char *path) {
  char *to = path;
  for (const char *from = path; *from; to++) {
    bool is_escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
    *to = (char)(is_escape ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0') : *from);
    from += is_escape ? 4 : 1;
  }
  *to = '\0';
  return path;
}

// A line is "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS". In a container, ROOT is often the
// container's own cgroup.
static void try_mount(struct cgroup *cgroup, int version, const char *member_path, char *line) {
  char *kind = strstr(line, version == 1 ? " - cgroup " : " - cgroup2 ");
  if (!kind || (version == 1 && !lists_memory(strrchr(kind, ' ') + 1)))
    return;
  for (int skipped = 0; skipped < 3; skipped++)
    strsep(&line, " ");
  char *root = strsep(&line, " ");
  char *mount_point = strsep(&line, " ");
  if (!mount_point)
    return;
  size_t length = strcmp(unescaped(root), "/") == 0 ? 0 : strlen(root);
  const char *below = strncmp(member_path, root, length) == 0 ? member_path + length : "?";
  if ((*below && *below != '/') || strncmp(below, "/..", 3) == 0)
    return;
  int path_length = snprintf(cgroup->path, sizeof cgroup->path, "%s%s", unescaped(mount_point),
                             strcmp(below, "/") == 0 ? "" : below);
  cgroup->root_length = strlen(mount_point);
  cgroup->version = (size_t)path_length < sizeof cgroup->path ? version : 0;
}

void cgroup_find(struct cgroup *cgroup, const char *membership, const char *mounts) {
  int version = 0;
  small_file_read(membership, text, sizeof text);
  const char *member_path = find_membership(text, &version);
  struct growable block = {0};
  char *lines = member_path ? growable_read_file(&block, mounts) : NULL;
  for (char *line = strsep(&lines, "\n"); line && !cgroup->version; line = strsep(&lines, "\n"))
    try_mount(cgroup, version, member_path, line);
  growable_free(&block);
}

size_t cgroup_parent(const struct cgroup *cgroup, size_t folder) {
  const char *slash = folder > cgroup->root_length ? memrchr(cgroup->path, '/', folder) : NULL;
  return slash ? (size_t)(slash - cgroup->path) : 0;
}

static const char *path_in(const struct cgroup *cgroup, size_t folder, const char *name) {
  static char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%.*s/%s", (int)folder, cgroup->path, name);
  return path;
}

static const char *read_in(const struct cgroup *cgroup, size_t folder, const char *name) {
  small_file_read(path_in(cgroup, folder, name), text, sizeof text);
  return text;
}

uint64_t cgroup_identity(const struct cgroup *cgroup, size_t folder) {
  struct stat status = {0};
  status_of_path(path_in(cgroup, folder, "."), &status);
  return status.st_ino;
}

uint64_t cgroup_limit(const struct cgroup *cgroup, size_t folder) {
  if (cgroup->version == 2)
    return text_number(read_in(cgroup, folder, "memory.max"));
  // This one includes the limits of ancestors that a container hides.
  if (folder == cgroup->root_length)
    return text_field(read_in(cgroup, folder, "memory.stat"), "hierarchical_memory_limit ");
  return text_number(read_in(cgroup, folder, "memory.limit_in_bytes"));
}

static uint64_t known_or_zero(uint64_t number) {
  return number == UNKNOWN ? 0 : number;
}

struct cgroup_usage cgroup_usage(const struct cgroup *cgroup, size_t folder) {
  bool is_old = cgroup->version == 1;
  uint64_t bytes = text_number(read_in(cgroup, folder, is_old ? "memory.usage_in_bytes" : "memory.current"));
  // The kernel drops the file cache before it kills anything.
  const char *statistics = read_in(cgroup, folder, "memory.stat");
  uint64_t cache = known_or_zero(text_field(statistics, is_old ? "total_inactive_file " : "inactive_file ")) +
                   known_or_zero(text_field(statistics, is_old ? "total_active_file " : "active_file "));
  if (bytes != UNKNOWN)
    bytes = bytes > cache ? bytes - cache : 0;
  // Version 1 counts a kill only in the victim's own folder, so there only this process's can tell.
  const char *events = is_old ? read_in(cgroup, strlen(cgroup->path), "memory.oom_control")
                              : read_in(cgroup, folder, "memory.events");
  return (struct cgroup_usage){bytes, text_field(events, "oom_kill ")};
}
