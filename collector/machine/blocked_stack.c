#include "machine/blocked_stack.h"

#include <link.h>

#include "python/splice.h"

enum { MAX_PERMANENT_MODULES = 512, FRAME_POINTER_SEARCH_WORDS = 512, MOST_GUESSES = 8 };

// The unwinder reads a module's tables directly, which is safe only while the module can't be unloaded. The
// thread could wake and call dlclose at any moment, so a walk stops at a library that dlopen brought.
static uintptr_t permanent_biases[MAX_PERMANENT_MODULES];
static size_t permanent_count;

void blocked_stack_start(void) {
  for (const struct link_map *library = _r_debug.r_map; library && permanent_count < MAX_PERMANENT_MODULES;
       library = library->l_next)
    permanent_biases[permanent_count++] = library->l_addr;
}

static bool is_permanent(const struct module *module) {
  for (size_t i = 0; module && i < permanent_count; i++)
    if (permanent_biases[i] == module->bias)
      return true;
  return false;
}

// Adds the frames from `walk`'s own outwards, and says whether it reached the outermost. `walk` is left at
// the last frame that was added.
static bool walk_out(struct walk *walk, struct splice *stack) {
  for (int steps = 0; steps < MAX_WALK_STEPS && splice_add(stack, walk); steps++) {
    struct walk caller = *walk;
    enum step step = is_permanent(walk->module) ? unwind_step(&caller) : STEP_LOST;
    if (step != STEP_MOVED)
      return step == STEP_OUTERMOST;
    *walk = caller;
  }
  return false;
}

static bool is_known_code(uintptr_t address) {
  for (size_t i = 0; i < modules_count(); i++) {
    const struct module *module = modules_at(i);
    if (module && range_holds(module->code, address))
      return true;
  }
  return false;
}

// The kernel does not tell the frame pointer. It points just below a return address, so the nearest such
// place from which the walk reaches the outermost frame is taken for it.
static bool guess_frame_pointer(const struct walk *stuck, uintptr_t stack_end, struct splice *stack) {
  uintptr_t words[FRAME_POINTER_SEARCH_WORDS];
  uintptr_t start = stuck->registers.values[ARCH_STACK_POINTER];
  size_t length = start < stack_end && stack_end - start < sizeof words ? stack_end - start : sizeof words;
  if (!safe_read(words, start, length))
    return false;
  const struct splice before = *stack;
  for (size_t i = 1, guesses = 0; i < length / sizeof *words && guesses < MOST_GUESSES; i++) {
    if (!is_known_code(words[i]))
      continue;
    guesses++;
    struct walk walk = *stuck;
    walk.registers.values[ARCH_FRAME_POINTER] = start + (i - 1) * sizeof *words;
    if (unwind_step(&walk) == STEP_MOVED && walk_out(&walk, stack))
      return true;
    splice_undo(stack, &before);
  }
  return false;
}

void blocked_stack_collect(const struct thread *thread, const struct blocked_call *call,
                           struct sample *sample) {
  // Any stack but the main thread's can be unmapped, so it is read through the kernel.
  bool is_main = thread->stack.entry != UINTPTR_MAX;
  struct stack_bounds readable = is_main ? thread->stack : (struct stack_bounds){.entry = UINTPTR_MAX};
  struct walk walk;
  struct caller caller = {call->address, call->stack_pointer, 0};
  struct splice stack;
  splice_begin(&stack, thread, SPLICE_BLOCKED, sample->frames, MAX_STACK_DEPTH);
  // As in a sample, an intercepted call stands for all the frames inside it.
  if (LOAD(thread->call.wrapper_stack)) {
    caller = thread->call.caller;
    splice_start_at_call(&stack, thread->call.frame, caller);
  }
  unwind_from_caller(&walk, caller, readable);
  bool is_whole = walk_out(&walk, &stack);
  if (!is_whole && is_permanent(walk.module) && !walk.registers.values[ARCH_FRAME_POINTER])
    is_whole = guess_frame_pointer(&walk, thread->stack.range.end, &stack);
  sample->header.depth = (uint16_t)splice_finish(&stack, is_whole);
}
