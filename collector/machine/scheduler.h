// What the kernel says about one of the program's threads. For the writer thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "io/calls.h"
#include "writer/format.h"

// Where a thread stands inside the kernel.
struct blocked_call {
  enum block_reason reason;
  uintptr_t stack_pointer, address;
  struct file_call file_call;
  uintptr_t arguments[3];
};

// The time that it has waited for a CPU, without a wait that is still going on. False when the thread has
// gone, or the kernel keeps no such figure.
bool scheduler_read_run_queue(pid_t tid, uint64_t *run_queue_ns);

// The kernel splits a thread's CPU time by where its ticks find the thread.
struct thread_usage {
  uint64_t user_ns, system_ns, minor_faults, major_faults;
};

// Since the kernel made the thread, with times in hundredths of a second. False when the thread has gone.
bool scheduler_read_usage(pid_t tid, struct thread_usage *usage);

// The reason is BLOCK_NONE when it is running or ready to, or can't be asked.
struct blocked_call scheduler_read_blocked_call(pid_t tid);
