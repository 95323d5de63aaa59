// Threads of the collector's own, which are not recorded.
#pragma once

#include <pthread.h>
#include <signal.h>

#include "core/symbols.h"
#include "signals/masks.h"

// With every signal blocked it takes none of the program's, and SIGXFSZ or SIGPIPE from its writes do no
// harm. A `stack_size` of 0 is the default, and without a `stack` glibc makes one. Returns an error number,
// or 0. A library that is preloaded in front of us, such as ThreadSanitizer, never sees the thread, so it
// must be joined and detached through NEXT too.
static inline int own_thread_create(pthread_t *thread, void *(*routine)(void *), void *stack,
                                    size_t stack_size) {
  sigset_t all;
  sigset_t previous;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack)
    pthread_attr_setstack(&attributes, stack, stack_size);
  else if (stack_size)
    pthread_attr_setstacksize(&attributes, stack_size);
  sigfillset(&all);
  masks_set(SIG_SETMASK, &all, &previous);
  int error = NEXT(pthread_create)(thread, &attributes, routine, NULL);
  masks_set(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  return error;
}
