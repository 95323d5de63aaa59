// File I/O, with no wrapper: a sample that falls in a system call shows the call's file and size in the
// registers, and the kernel shows the same of a thread that is blocked in one.
#pragma once

#include "arch.h"
#include "core/thread.h"
#include "io/calls.h"
#include "sampler/sample.h"

#define ORDER_OF_IO 40

// In the signal handler, for each complete sample.
void io_note_sample(struct thread *thread, const ucontext_t *context, const struct sample *sample);

// The rest is for the writer thread.

// What a blocked thread waits for.
struct file_wait {
  enum file_operation operation; // FILE_NONE when it is no file
  uint32_t file;
  uint64_t node, bytes;
  bool is_counted; // several looks may find the same wait
};

// `cpu_ns` is the thread's clock from before its call was read. If that has moved, the descriptor may stand
// for another file by now, and the file is unknown.
struct file_wait io_find_wait(struct buffer *facts, struct thread *thread, struct file_call call,
                              const uintptr_t *arguments, uint64_t cpu_ns);
void io_add_wait(struct thread *thread, struct file_wait *wait, ticks_t ticks);
