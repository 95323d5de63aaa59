// Two subsystems that append each call of their hooks to the file TRACE, or in a child to CHILD_TRACE. The
// later one is defined first.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/thread.h"

static void trace(int order, const char *hook, const struct thread *thread) {
  char line[100];
  int length = snprintf(line, sizeof line, "%d %s %d\n", order, hook, thread ? (int)thread->id : -1);
  static pid_t first;
  first = first ? first : getpid();
  int file = open(getenv(getpid() == first ? "TRACE" : "CHILD_TRACE"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (write(file, line, (size_t)length) != length)
    abort();
  close(file);
}

// The local holds the thread's id, plus the order, from its start to its release.
static void check_local(int order, const struct thread *thread) {
  if (*(uint32_t *)thread->locals[order] != thread->id + (uint32_t)order)
    abort();
}

#define TRACED(order, hook, thread, parameters, action)                                                      \
  static void hook##_##order parameters {                                                                    \
    action;                                                                                                  \
    trace(order, #hook, thread);                                                                             \
  }
#define HOOK(order, hook) .hook = hook##_##order

#define TRACED_SUBSYSTEM(order)                                                                              \
  TRACED(order, prepare, NULL, (void), )                                                                     \
  TRACED(order, start, NULL, (void), )                                                                       \
  TRACED(order, before_fork, NULL, (void), )                                                                 \
  TRACED(order, after_fork_in_parent, NULL, (void), )                                                        \
  RESET_BY_FORK static int counter_##order = order + 1;                                                      \
  TRACED(order, after_fork_in_child, NULL, (void), counter_##order++)                                        \
  TRACED(order, start_in_child, NULL, (void), if (counter_##order != order + 1) abort())                     \
  TRACED(order, start_thread, t, (struct thread * t, const struct thread_origin *origin),                    \
         *(uint32_t *)t->locals[order] = t->id + order)                                                      \
  TRACED(order, end_thread, t, (struct thread * t), check_local(order, t))                                   \
  TRACED(order, finish, NULL, (struct buffer * facts), )                                                     \
  TRACED(order, begin_turn, NULL, (const struct turn *turn), )                                               \
  TRACED(order, drain_thread, t, (const struct turn *turn, struct thread *t), )                              \
  TRACED(order, write_thread_totals, t, (struct buffer * totals, struct thread * t, bool seal), )            \
  TRACED(order, define_thread_ids, t, (struct buffer * facts, struct thread * t), )                          \
  TRACED(order, release_thread, t, (struct thread * t), check_local(order, t))                               \
  TRACED(order, write_process_data, NULL, (const struct turn *turn), )                                       \
  TRACED(order, define_process_ids, NULL, (struct buffer * facts), )                                         \
  SUBSYSTEM(order, .local_size = sizeof(uint32_t), HOOK(order, prepare), HOOK(order, start),                 \
            HOOK(order, before_fork), HOOK(order, after_fork_in_parent), HOOK(order, start_thread),          \
            HOOK(order, after_fork_in_child), HOOK(order, start_in_child), HOOK(order, end_thread),          \
            HOOK(order, finish), HOOK(order, begin_turn), HOOK(order, drain_thread),                         \
            HOOK(order, write_thread_totals), HOOK(order, define_thread_ids), HOOK(order, release_thread),   \
            HOOK(order, write_process_data), HOOK(order, define_process_ids))

TRACED_SUBSYSTEM(63);
TRACED_SUBSYSTEM(0);
