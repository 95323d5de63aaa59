#include "signals/stack.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch.h"
#include "core/compiler.h"
#include "core/memory.h"

// Large, since the program's SA_ONSTACK handlers run here too if it has no signal stack. Only the pages
// that are touched cost memory.
enum { STACK_SIZE = 256 * 1024, WALK_SIZE = 4096 };

// AT_MINSIGSTKSZ, which older headers lack, and the size of a signal frame where the kernel lacks it too.
enum { AUXILIARY_FRAME_SIZE = 51, USUAL_FRAME_SIZE = 3584 };

static THREAD_LOCAL stack_t own;
static THREAD_LOCAL stack_t believed = {.ss_flags = SS_DISABLE};

static int set_stack(const stack_t *stack, stack_t *previous) {
  return (int)syscall(SYS_sigaltstack, stack, previous);
}

static void *allocate_with_guard(void) {
  size_t guard_size = (size_t)getpagesize();
  char *pages = pages_allocate(guard_size + STACK_SIZE);
  if (pages)
    syscall(SYS_mprotect, pages, guard_size, PROT_NONE);
  return pages ? pages + guard_size : NULL;
}

// The most that the kernel may write to a signal stack of this size.
static size_t largest_frame_on(size_t stack_size) {
  size_t frame_size = getauxval(AUXILIARY_FRAME_SIZE);
  if (!frame_size)
    return USUAL_FRAME_SIZE;
  bool rules_out_optional = stack_size <= ARCH_OPTIONAL_FRAME_SIZE && frame_size > ARCH_OPTIONAL_FRAME_SIZE;
  return rules_out_optional ? frame_size - ARCH_OPTIONAL_FRAME_SIZE : frame_size;
}

static void install_if_needed(const stack_t *program_stack) {
  bool holds_a_frame = program_stack->ss_size >= largest_frame_on(program_stack->ss_size) + WALK_SIZE / 2;
  bool is_disabled = program_stack->ss_flags & SS_DISABLE;
  believed = is_disabled ? (stack_t){.ss_flags = SS_DISABLE} : *program_stack;
  if (own.ss_sp && (is_disabled || !holds_a_frame))
    set_stack(&own, NULL);
}

void signal_stack_attach(void **memory) {
  if (own.ss_sp) { // the thread has forked, and may be running on it
    *memory = own.ss_sp;
    return;
  }
  if (!*memory)
    *memory = allocate_with_guard();
  own = (stack_t){.ss_sp = *memory, .ss_size = STACK_SIZE};
  stack_t current;
  if (set_stack(NULL, &current) == 0)
    install_if_needed(&current);
}

void signal_stack_detach(void) {
  stack_t current;
  if (own.ss_sp && set_stack(NULL, &current) == 0 && current.ss_sp == own.ss_sp)
    set_stack(&believed, NULL);
  own.ss_sp = NULL;
}

bool signal_stack_has_room(const ucontext_t *context) {
  // On any other stack the difference is huge, or wraps round to be so.
  return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp >= WALK_SIZE;
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *previous) {
  stack_t wanted = stack ? *stack : believed;
  if (set_stack(stack, previous) != 0)
    return -1;
  if (previous && own.ss_sp && previous->ss_sp == own.ss_sp)
    *previous = believed;
  if (stack)
    install_if_needed(&wanted);
  return 0;
}
