// Recognises the system calls on files.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "io/records.h"
#include "unwind/unwind.h"

struct file_call {
  enum file_operation operation; // FILE_NONE for any other system call
  bool takes_path;               // first, or after a folder's descriptor; else the first is a descriptor
  bool takes_offset;             // as its fourth argument
  bool takes_vector;             // so its third argument is no size
};

// Finds the C library's functions. Called once, before the program runs.
void file_calls_start(void);

struct file_call file_call_by_number(long number);

// For a thread that a signal found just after a system call. The result has replaced the call's number by
// then, so this goes by the function of the C library that made it. Safe in a signal handler.
struct file_call file_call_by_stack(const ucontext_t *context, struct stack_bounds stack);
