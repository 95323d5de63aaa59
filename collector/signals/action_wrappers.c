// Stands in front of sigaction and its older forms, so that the program neither sees nor removes the
// collector's handlers. All of it is safe in a signal handler.
#include <stddef.h>

#include "core/symbols.h"
#include "signals/actions.h"
#include "signals/fatal.h"
#include "signals/handlers.h"
#include "signals/sampling.h"

typedef sighandler_t signal_setter(int number, sighandler_t handler);

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
  // A program that resets every signal would otherwise be killed by the next sample.
  struct sigaction *believed = sampling_program_action(number);
  if (believed) {
    struct sigaction replaced = *believed;
    if (action)
      *believed = *action;
    if (previous)
      *previous = replaced;
    return 0;
  }

  bool asks_for_default = action && action->sa_handler == SIG_DFL;
  struct handlers before = handlers_of(number);
  struct sigaction wrapped;
  if (action) {
    wrapped = *action;
    wrapped.sa_handler = handlers_wrap(number, action->sa_handler, action->sa_flags & SA_SIGINFO);
  }
  int result = actions_set(number, action ? &wrapped : NULL, previous);
  if (result == 0 && previous)
    previous->sa_handler = handlers_unwrap(before, previous->sa_handler);
  if (result == 0 && previous && fatal_is_stand_in(previous->sa_handler))
    *previous = (struct sigaction){.sa_handler = SIG_DFL};
  if (result == 0 && asks_for_default)
    fatal_stand_in(number);
  return result;
}

static sighandler_t set_handler(signal_setter *next, int number, sighandler_t handler) {
  struct sigaction *believed = sampling_program_action(number);
  if (believed) {
    sighandler_t replaced = believed->sa_handler;
    *believed = (struct sigaction){.sa_handler = handler};
    return replaced;
  }

  struct handlers before = handlers_of(number);
  sighandler_t replaced = handlers_unwrap(before, next(number, handlers_wrap(number, handler, false)));
  if (handler == SIG_DFL)
    fatal_stand_in(number);
  return fatal_is_stand_in(replaced) ? SIG_DFL : replaced;
}

// Looked up at start, since programs call these in their handlers, where dlsym is not safe.
#define STAND_BEFORE_SETTER(name)                                                                            \
  static signal_setter *next_##name;                                                                         \
  __attribute__((constructor)) static void find_##name(void) {                                               \
    next_##name = (signal_setter *)symbols_next(#name);                                                      \
  }                                                                                                          \
  EXPORTED sighandler_t name(int number, sighandler_t handler) {                                             \
    if (!next_##name)                                                                                        \
      find_##name();                                                                                         \
    return set_handler(next_##name, number, handler);                                                        \
  }

STAND_BEFORE_SETTER(signal)
STAND_BEFORE_SETTER(bsd_signal)
STAND_BEFORE_SETTER(sysv_signal)
STAND_BEFORE_SETTER(sigset)
// What `signal` becomes in programs built as strict ISO C.
STAND_BEFORE_SETTER(__sysv_signal) // NOLINT(bugprone-reserved-identifier): glibc's name
