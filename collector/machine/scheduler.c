#include "machine/scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/clock.h"
#include "core/small_file.h"
#include "python/interpreter.h"

// A system call has six arguments, then the stack pointer and the address. Outside one, only those two.
enum { MOST_WORDS = 8, NOT_IN_A_CALL = -1 };

static size_t read_task_file(pid_t tid, const char *name, char *text, size_t capacity) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
  return small_file_read(path, text, capacity);
}

bool scheduler_read_run_queue(pid_t tid, uint64_t *run_queue_ns) {
  // It holds the time on a CPU, the time spent waiting for one, and the number of turns on one.
  char text[128];
  char *rest = text;
  read_task_file(tid, "schedstat", text, sizeof text);
  uint64_t fields[3];
  for (int i = 0; i < 3; i++)
    fields[i] = strtoull(rest, &rest, 10);
  if (fields[2])
    *run_queue_ns = fields[1];
  return fields[2] != 0;
}

bool scheduler_read_usage(pid_t tid, struct thread_usage *usage) {
  // Fields are numbered as in proc(5). The second is the thread's name, which may hold any character.
  enum { FIRST_NUMBER = 4, MINOR_FAULTS = 10, MAJOR_FAULTS = 12, USER_TIME = 14, SYSTEM_TIME = 15 };
  char text[512];
  read_task_file(tid, "stat", text, sizeof text);
  char *rest = strrchr(text, ')');
  if (!rest || strlen(rest) < strlen(") R "))
    return false;
  rest += strlen(") R");
  uint64_t fields[SYSTEM_TIME + 1];
  for (int i = FIRST_NUMBER; i <= SYSTEM_TIME; i++)
    fields[i] = strtoull(rest, &rest, 10);
  uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
  *usage = (struct thread_usage){fields[USER_TIME] * tick_ns, fields[SYSTEM_TIME] * tick_ns,
                                 fields[MINOR_FAULTS], fields[MAJOR_FAULTS]};
  return true;
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// By the link's text, since stat could hang on the very file system that the thread waits for.
static enum block_reason by_descriptor(pid_t tid, uintptr_t descriptor, enum block_reason for_file) {
  char path[64];
  char target[32] = "";
  snprintf(path, sizeof path, "/proc/self/task/%d/fd/%d", tid, (int)descriptor);
  if (readlink(path, target, sizeof target - 1) <= 0)
    return BLOCK_OTHER;
  if (target[0] == '/' && (!starts_with(target, "/dev/") || starts_with(target, "/dev/shm/")))
    return for_file;
  bool is_stream =
      starts_with(target, "pipe:") || starts_with(target, "/dev/pts/") || starts_with(target, "/dev/tty");
  return for_file == BLOCK_FILE_WRITE && (is_stream || descriptor == STDOUT_FILENO) ? BLOCK_OUTPUT
                                                                                    : BLOCK_OTHER;
}

static enum block_reason reason_for_file(pid_t tid, enum file_operation operation, uintptr_t descriptor) {
  switch (operation) {
  case FILE_NONE:
    return BLOCK_OTHER;
  case FILE_READ:
    return by_descriptor(tid, descriptor, BLOCK_FILE_READ);
  case FILE_WRITE:
    return by_descriptor(tid, descriptor, BLOCK_FILE_WRITE);
  case FILE_SYNC:
    return BLOCK_FILE_SYNC;
  default:
    return BLOCK_FILE_METADATA;
  }
}

static enum block_reason reason_for(pid_t tid, long call, const uintptr_t *arguments) {
  switch (call) {
  case SYS_futex:
    return interpreter_has_gil_at(arguments[0]) ? BLOCK_GIL : BLOCK_FUTEX;
  case SYS_nanosleep:
  case SYS_clock_nanosleep:
    return BLOCK_SLEEP;
    // With no descriptors to watch, these are ways to sleep.
#ifdef SYS_select
  case SYS_select:
#endif
  case SYS_pselect6:
    return (int)arguments[0] == 0 ? BLOCK_SLEEP : BLOCK_OTHER;
#ifdef SYS_poll
  case SYS_poll:
#endif
  case SYS_ppoll:
    return arguments[1] == 0 ? BLOCK_SLEEP : BLOCK_OTHER;
  case SYS_sync:
  case SYS_msync:
    return BLOCK_FILE_SYNC;
  case NOT_IN_A_CALL:
    return BLOCK_PAGE_FAULT;
  default:
    return reason_for_file(tid, file_call_by_number(call).operation, arguments[0]);
  }
}

struct blocked_call scheduler_read_blocked_call(pid_t tid) {
  char text[256];
  char *rest = text;
  read_task_file(tid, "syscall", text, sizeof text);
  long call = strtol(text, &rest, 10);
  uintptr_t words[MOST_WORDS] = {0};
  size_t count = 0;
  while (count < MOST_WORDS && *rest == ' ')
    words[count++] = strtoull(rest, &rest, 16);
  if (count < 2) // it says "running"
    return (struct blocked_call){.reason = BLOCK_NONE};
  return (struct blocked_call){reason_for(tid, call, words),
                               words[count - 2],
                               words[count - 1],
                               file_call_by_number(call),
                               {words[0], words[1], words[2]}};
}
