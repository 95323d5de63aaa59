#include "python/call_site.h"

#include <errno.h>

#include "python/codes.h"
#include "python/frames.h"
#include "python/python_thread.h"

enum { MAX_NATIVE_STEPS = 64, MAX_LINKS = 64, MAX_LIBRARY_FRAMES = 4 };

static bool is_mpi4py(const struct module *module) {
  return module && strstr(module->path, "mpi4py/MPI.");
}

const struct interpreter *call_site_interpreter(const struct thread *thread, struct caller caller) {
  if (!is_mpi4py(modules_find(caller.return_address - 1)))
    return NULL;
  struct walk walk;
  unwind_from_caller(&walk, caller, thread->stack);
  for (int steps = 0; steps < MAX_NATIVE_STEPS && unwind_step(&walk) == STEP_MOVED; steps++)
    if (interpreter_in(walk.module))
      return interpreter_in(walk.module);
  const struct interpreter *newest = interpreter_newest();
  return newest && newest->module->is_permanent ? newest : NULL;
}

// A call through a thin library is placed at the user's line. One from deep in a package is placed there: the
// walk must stay short, and the user's line would be the same for all that package's calls.
static frame_t find_frame(struct reader *reader, uintptr_t state) {
  struct frame_cursor cursor;
  struct python_frame found;
  frame_t in_binding = 0;
  frame_t in_library = 0;
  if (!frames_begin(reader, state, &cursor))
    return 0;
  for (int links = 0, library_frames = 0; links < MAX_LINKS && library_frames <= MAX_LIBRARY_FRAMES;
       links++) {
    if (!cursor.frame || !frames_next(reader, &cursor, &found))
      break;
    const struct code *code = codes_at(frames_code_id(found.frame));
    if (code && code->origin == CODE_OF_USER)
      return found.frame;
    bool is_library = code && code->origin == CODE_OF_LIBRARY;
    frame_t *innermost = is_library ? &in_library : &in_binding;
    *innermost = *innermost ? *innermost : found.frame;
    library_frames += is_library;
  }
  return in_library ? in_library : in_binding;
}

// One checked read costs as much as a small message. But this is no signal handler: the thread is in a call
// that its own frames made, so they are whole and keep their code alive. Plain loads are safe on two
// conditions. A checked walk from this thread state has shown that the layout is right. And the interpreter
// is not finalising, which frees the frames of daemon threads.
// `flatten` inlines the walk, but for its checked reads.
__attribute__((flatten)) frame_t call_site_frame(const struct thread *thread,
                                                 const struct interpreter *python) {
  struct python_thread *own = python_of(thread);
  uintptr_t state = python->own_thread_state();
  if (!state)
    return 0;
  int saved_errno = errno;
  bool is_proven = state == own->checked_state && !python->is_finalizing();
  reader_open(&own->for_call, python, is_proven ? ACCESS_DIRECT : ACCESS_CHECKED, (struct range){0});
  frame_t frame = find_frame(&own->for_call, state);
  reader_close(&own->for_call);
  own->checked_state = frame ? state : 0;
  errno = saved_errno;
  return frame;
}
