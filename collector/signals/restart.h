// Restarts the waits that SA_RESTART does not (see signal(7)), when only a sample cut them short.
//
// A timer of CPU time can't fire in a sleeping thread, but the kernel wakes sleepers without their knowing:
// for a SIGCHLD that nobody handles, say, or for SIGSTOP. It would resume the wait, but a sample that falls
// due just then runs a handler, and the wait returns EINTR. Before Linux 5.9 a sample can also land on the
// way into the wait.
//
// So a wait is made again, for the time that it has left, if a sample came and no handler of the program's
// ran. The usual case costs no system call, and a wait of no time does not even read the clock.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <time.h>

#include "core/clock.h"
#include "signals/handlers.h"
#include "signals/sampling.h"

struct wait {
  unsigned samples, handlers;
  int saved_errno;
  clockid_t clock;
  uint64_t start_ns;
};

static inline struct wait wait_begin_on(clockid_t clock, bool is_timed) {
  return (struct wait){sampling_count, handlers_run_count, errno, clock, is_timed ? clock_ns(clock) : 0};
}

static inline struct wait wait_begin(bool is_timed) {
  return wait_begin_on(CLOCK_MONOTONIC, is_timed);
}

// For a wait that ended in EINTR. If it is to go on, this puts errno back.
static inline bool wait_goes_on(struct wait *wait) {
  if (sampling_count == wait->samples || handlers_run_count != wait->handlers)
    return false;
  wait->samples = sampling_count;
  errno = wait->saved_errno;
  return true;
}

// What is left of a limit. A negative or null one is no limit, and stays so.
int wait_rest_ms(const struct wait *wait, int limit_ms);
const struct timespec *wait_rest(const struct wait *wait, const struct timespec *limit,
                                 struct timespec *rest);

// The function to stand in front of, or NULL. Once it `is_called`, libraries loaded with RTLD_LOCAL count
// too. One that `is_foreign` is not the system's: ISO C leaves names such as `select` and `send` to the
// program.
void *restart_find(const char *name, bool is_called, bool *is_foreign);

#define FAILED_WITH_EINTR (result < 0 && errno == EINTR)

// Stands in front of `name`. `was_cut` reads `result`. `again` is the call that goes on with the wait, and
// may use `next`, `wait` and the spare timespec `rest`. The function is looked up at start, since programs
// wait in their handlers. One that is not the system's is reached by a jump, whatever its parameters.
// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define RESTARTED_IF(was_cut, type, name, parameters, arguments, begin, again)                               \
  static type restarted_##name parameters;                                                                   \
  static type(*next_##name) parameters;                                                                      \
  static type(*entry_##name) parameters = restarted_##name;                                                  \
  RARE static bool find_##name(bool is_called) {                                                             \
    bool is_foreign = false;                                                                                 \
    void *found = restart_find(#name, is_called, &is_foreign);                                               \
    STORE(next_##name, (type(*) parameters)found);                                                           \
    if (is_foreign)                                                                                          \
      STORE(entry_##name, next_##name);                                                                      \
    return found;                                                                                            \
  }                                                                                                          \
  __attribute__((constructor)) static void prepare_##name(void) {                                            \
    find_##name(false);                                                                                      \
  }                                                                                                          \
  static type restarted_##name parameters {                                                                  \
    if (UNLIKELY(!LOAD(next_##name)) && !find_##name(true))                                                  \
      return (type)(errno = ENOSYS, -1);                                                                     \
    type(*next) parameters = next_##name;                                                                    \
    struct timespec rest __attribute__((unused));                                                            \
    struct wait wait = begin;                                                                                \
    type result = next arguments;                                                                            \
    while (UNLIKELY(was_cut) && wait_goes_on(&wait))                                                         \
      result = again;                                                                                        \
    return result;                                                                                           \
  }                                                                                                          \
  EXPORTED type name parameters {                                                                            \
    return LOAD(entry_##name) arguments;                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define RESTARTED(type, name, parameters, arguments, is_timed, again)                                        \
  RESTARTED_IF(FAILED_WITH_EINTR, type, name, parameters, arguments, wait_begin(is_timed), again)

// For a wait that has no limit, or a deadline, or that counts its own limit down.
#define REPEATED(type, name, parameters, arguments)                                                          \
  RESTARTED(type, name, parameters, arguments, false, next arguments)
