#include "writer/short_programs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/settings.h"

// About a hundred programs, and about a million. src/sources/recording/short-programs.ts has the second too.
enum { LONG_LIST_BYTES = 4096, MAX_LIST_BYTES = 48 * 1000 * 1000 };

static char command_id[96];
static pid_t program_pid;

// Now, since the program may change its environment.
__attribute__((constructor)) static void name_command(void) {
  const char *run = getenv("RANKLENS_RUN");
  const char *pid = getenv("RANKLENS_PID");
  const char *uptime = getenv("RANKLENS_UPTIME");
  if (run)
    snprintf(command_id, sizeof command_id, "%s", run);
  else if (pid && uptime)
    snprintf(command_id, sizeof command_id, "%s-%s", pid, uptime);
  program_pid = getpid();
}

static size_t describe_program(char *line, size_t size) {
  size_t length =
      (size_t)snprintf(line, size, "%lu %lu %lu %d %.64s", clock_first_anchor.real_ns,
                       clock_ns(CLOCK_MONOTONIC) - clock_first_anchor.monotonic_ns,
                       clock_ns(CLOCK_PROCESS_CPUTIME_ID), program_pid, program_invocation_short_name);
  for (size_t i = 0; i < length; i++)
    if (line[i] == '\n')
      line[i] = '?';
  line[length] = '\n';
  return length + 1;
}

bool short_programs_add(void) {
  // A forked child is no program of its own.
  if (!command_id[0] || getpid() != program_pid)
    return false;
  struct utsname system = {0};
  uname(&system);
  // One list a node, since appending is not atomic between the clients of a network file system.
  char path[PATH_MAX + 256];
  snprintf(path, sizeof path, "%s/%s@%s.short", settings.directory, system.nodename, command_id);
  int list = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
  if (list < 0)
    return false;
  char line[192];
  size_t length = describe_program(line, sizeof line);
  bool is_added = lseek(list, 0, SEEK_END) < MAX_LIST_BYTES && write(list, line, length) == (ssize_t)length;
  off_t end = lseek(list, 0, SEEK_CUR);
  close(list);
  return is_added && end >= LONG_LIST_BYTES && end - (off_t)length < LONG_LIST_BYTES;
}
