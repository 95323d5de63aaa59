#include "python/splice.h"

#include "python/frames.h"
#include "python/python_thread.h"

// Among a Python stack's entries, in place of a module: the address is a run's anchor.
enum { MODULE_ANCHOR = UINT16_MAX };

// No frame of the evaluation loop is larger. A walk that begins on a signal stack is much further away.
enum { LARGEST_LOOP_FRAME = 64 * 1024 };

static uint16_t own_module;

void splice_prepare(void) {
  own_module = frame_module(unwind_frame_at((uintptr_t)splice_prepare));
}

void splice_begin(struct splice *splice, const struct thread *thread, enum splice_purpose purpose,
                  frame_t *frames, size_t capacity) {
  // The last place is kept for the mark of lost callers.
  *splice = (struct splice){.thread = thread, .purpose = purpose, .frames = frames, .capacity = capacity - 1};
}

void splice_start_at_call(struct splice *splice, frame_t frame, struct caller caller) {
  splice->frames[0] = frame;
  splice->depth = 1;
  splice->python_depth = 0;
  splice->floor = caller.stack_pointer;
  splice->last_is_interpreter = splice->last_was_kept = false;
}

static struct python_scratch *scratch_of(const struct splice *splice) {
  static struct python_scratch for_writer;
  struct python_thread *own = python_of(splice->thread);
  if (splice->purpose == SPLICE_BLOCKED)
    return &for_writer;
  return splice->purpose == SPLICE_SAMPLE ? &own->for_sample : &own->for_allocation;
}

// The interpreter's own function is the quick way, but only for the calling thread, and only while its code
// can't be unloaded.
static uintptr_t find_state(const struct splice *splice, struct reader *reader, bool is_on_stack) {
  struct python_thread *own = python_of(splice->thread);
  if (splice->purpose == SPLICE_BLOCKED)
    return own->last_state = frames_find_state(reader, own->self, own->last_state);
  if (is_on_stack || splice->python->module->is_permanent)
    return splice->python->own_thread_state();
  return frames_find_state(reader, own->self, 0);
}

// Returns whether it reached the root. Every link counts against the limit, so a circular chain ends too.
static bool read_entries(struct reader *reader, uintptr_t state, frame_t *entries, size_t *count) {
  struct frame_cursor cursor;
  if (!frames_begin(reader, state, &cursor))
    return false;
  for (size_t links = 0; cursor.frame; links++) {
    struct python_frame found;
    if (links >= MAX_PYTHON_ENTRIES || *count + 2 > MAX_PYTHON_ENTRIES ||
        !frames_next(reader, &cursor, &found))
      return false;
    if (found.frame)
      entries[(*count)++] = found.frame;
    if (found.ends_run)
      entries[(*count)++] = frame_make(MODULE_ANCHOR, frame_address(found.anchor));
  }
  return true;
}

static void find_run_end(struct splice *splice) {
  splice->run_end = splice->pending;
  while (splice->run_end < splice->end && frame_module(*splice->run_end) != MODULE_ANCHOR)
    splice->run_end++;
}

// `walk` stands in the interpreter, or is NULL if it did not get there.
__attribute__((noinline)) static void
read_python_stack(struct splice *splice, const struct interpreter *python, const struct walk *walk) {
  struct python_scratch *scratch = scratch_of(splice);
  struct reader *reader = &scratch->reader;
  size_t count = 0;
  splice->python = python;
  enum access access = splice->purpose == SPLICE_BLOCKED ? ACCESS_FROM_OUTSIDE : ACCESS_CHECKED;
  if (reader_open(reader, python, access, walk ? walk->registers.mapped_stack : (struct range){0})) {
    uintptr_t state = find_state(splice, reader, walk != NULL);
    splice->is_broken = state && !read_entries(reader, state, scratch->entries, &count);
    reader_close(reader);
  }
  splice->pending = scratch->entries;
  splice->end = scratch->entries + count;
  find_run_end(splice);
}

static bool is_repeated(const struct splice *splice, frame_t frame) {
  for (size_t i = 0; splice->purpose == SPLICE_ALLOCATION && i < splice->depth; i++)
    if (splice->frames[i] == frame)
      return true;
  return false;
}

// Returns whether the frame was added.
static bool insert(struct splice *splice, size_t place, frame_t frame) {
  if (splice->depth == splice->capacity || is_repeated(splice, frame))
    return false;
  for (size_t i = splice->depth++; i > place; i--)
    splice->frames[i] = splice->frames[i - 1];
  splice->frames[place] = frame;
  return true;
}

// Such a run is a function that MPI calls back, as for a reduction.
static bool is_below_floor(const struct splice *splice, uintptr_t anchor) {
  return anchor < splice->floor && range_holds(splice->thread->stack.range, anchor);
}

// Moves the innermost pending run into the stack, from `place` on.
static void place_run(struct splice *splice, size_t place) {
  uintptr_t anchor = splice->run_end < splice->end ? frame_address(*splice->run_end) : 0;
  bool is_inside_call = is_below_floor(splice, anchor);
  for (; !is_inside_call && splice->pending < splice->run_end; splice->pending++)
    if (insert(splice, place, *splice->pending))
      splice->python_depth = ++place;
  splice->pending = splice->run_end < splice->end ? splice->run_end + 1 : splice->end;
  find_run_end(splice);
}

// Whether the innermost pending run is that of the last native frame, or of one before it. An anchor also
// finds the parts that a compiler splits from the loop's function. 3.9 has none, so there its address
// decides.
static bool is_run_due(const struct splice *splice, uintptr_t caller_stack_pointer) {
  if (splice->run_end == splice->end)
    return false;
  uintptr_t anchor = frame_address(*splice->run_end);
  if (!anchor)
    return splice->last_is_loop;
  return anchor < caller_stack_pointer &&
         (caller_stack_pointer - anchor < LARGEST_LOOP_FRAME || is_below_floor(splice, anchor));
}

// A frame's extent is known only from its caller's stack pointer, so it is replaced one step late.
static void replace_last_frame(struct splice *splice, uintptr_t caller_stack_pointer) {
  while (is_run_due(splice, caller_stack_pointer)) {
    splice->depth -= splice->last_was_kept;
    splice->last_was_kept = splice->last_is_loop = false;
    place_run(splice, splice->depth);
  }
}

bool splice_add(struct splice *splice, const struct walk *walk) {
  if (splice->last_is_interpreter)
    replace_last_frame(splice, walk->registers.values[ARCH_STACK_POINTER]);
  bool may_examine = splice->purpose != SPLICE_BLOCKED || (walk->module && walk->module->is_permanent);
  const struct interpreter *python = may_examine ? interpreter_in(walk->module) : NULL;
  if (UNLIKELY(python) && !splice->python)
    read_python_stack(splice, python, walk);

  frame_t frame = splice->last_frame = unwind_frame(walk);
  splice->last_is_interpreter = python && python == splice->python;
  splice->last_is_loop = splice->last_is_interpreter && range_holds(python->evaluation_loop, walk->address);
  bool is_glue = splice->last_is_interpreter && python->is_alone && splice->python_depth;
  splice->last_was_kept =
      frame_module(frame) != own_module && !is_glue && insert(splice, splice->depth, frame);
  return splice->depth < splice->capacity;
}

void splice_undo(struct splice *splice, const struct splice *before) {
  *splice = *before;
  if (splice->last_was_kept) // it may have been replaced
    splice->frames[splice->depth - 1] = splice->last_frame;
}

size_t splice_finish(struct splice *splice, bool reached_outermost) {
  // A native walk ends early in assembler or generated code. The Python line that led there is still known.
  const struct interpreter *python = reached_outermost || splice->python ? NULL : interpreter_newest();
  if (python)
    read_python_stack(splice, python, NULL);
  // After a whole walk, runs are left over only if some found no frame of the loop, as while a generator
  // passes an exception on. They are the callers of the others.
  bool is_whole =
      reached_outermost && !splice->is_broken && (splice->python_depth || splice->pending == splice->end);
  while (splice->pending < splice->end)
    place_run(splice, is_whole ? splice->python_depth : splice->depth);
  // The program's entry point, so that stacks with and without Python frames have one root.
  if (is_whole && splice->last_is_interpreter && !splice->last_was_kept)
    insert(splice, splice->depth, splice->last_frame);
  if (!is_whole || !splice->depth || splice->depth == splice->capacity)
    splice->frames[splice->depth++] = frame_make(MODULE_LOST_CALLERS, 0);
  return splice->depth;
}
