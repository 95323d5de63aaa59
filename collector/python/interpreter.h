// Recognises Python interpreters among the modules that appear in stacks. So one that is embedded, or loaded
// by dlopen, is found like any other, and a program without one pays a look-up for each of its modules, once.
// All of this is safe in a signal handler.
#pragma once

#include "core/compiler.h"
#include "python/layout.h"
#include "python/records.h"
#include "unwind/modules.h"
#include "writer/format.h"

enum { MAX_INTERPRETERS = 16 };

struct interpreter {
  bool ready;
  enum python_status status;
  unsigned minor; // 0 when it is not known
  bool is_alone;  // its module is python or libpython, and so has none of the user's code
  const struct module *module;

  // The rest is set only if it is readable.
  const struct layout *layout;
  struct thread_list thread_list;
  uintptr_t runtime, code_type;
  size_t runtime_size;
  struct range evaluation_loop;
  // These two only read a variable or a thread-specific key, and need no GIL.
  uintptr_t (*own_thread_state)(void);
  int (*is_finalizing)(void);

  bool written; // the writer's own
};

// By module id: 0 until it is examined, then NOT_PYTHON, or FIRST_INTERPRETER plus an index.
enum { NOT_PYTHON = 1, FIRST_INTERPRETER };
extern uint8_t interpreter_verdicts[MODULE_FIRST_FILE + MAX_MODULES];

const struct interpreter *interpreter_examine(const struct module *module);

// The readable interpreter that `module` holds, or NULL. The module's tables are read directly, so it must be
// permanent or on the caller's own stack.
static inline const struct interpreter *interpreter_in(const struct module *module) {
  return !module || LOAD(interpreter_verdicts[module->id]) == NOT_PYTHON ? NULL : interpreter_examine(module);
}

// The readable one that was found last, or NULL. It may have been unloaded since.
const struct interpreter *interpreter_newest(void);

// Whether a futex at this address belongs to the GIL. That lies inside _PyRuntime, whose other locks wait on
// futexes elsewhere: in the heap, or on the waiting thread's stack.
bool interpreter_has_gil_at(uintptr_t futex);

// For the writer. NULL for a slot that is empty or still being filled.
struct interpreter *interpreter_at(size_t index);

// Whether this is a name such as python, python3.11 or pypy3, without its folder.
bool interpreter_is_program_name(const char *name);
