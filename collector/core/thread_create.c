// Stands in front of thread creation, so that every new thread is recorded from its first instruction.
#include <pthread.h>

#include "core/memory.h"
#include "core/process.h"
#include "core/symbols.h"
#include "core/thread.h"
#include "signals/masks.h"

struct launch {
  struct thread_origin origin;
  void *argument;
};

static size_t stack_size_of(const pthread_attr_t *attributes) {
  size_t size = 0;
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
  pthread_attr_destroy(&defaults);
  return size;
}

// NULL when the thread is to start unrecorded. The new thread must not touch the heap, even to free: glibc
// would reserve it an arena of 64 MB, which counts against `ulimit -v`.
static struct launch *prepare(uintptr_t start_routine, void *argument, const pthread_attr_t *attributes) {
  struct launch *launch = process_is_recorded() ? pages_allocate(sizeof *launch) : NULL;
  if (!launch)
    return NULL;
  process_need_writer(); // it alone frees the slots of threads that have ended
  const struct thread *maker = current_thread;
  bool made_in_call = maker && (maker->made_in_call || maker->call.wrapper_stack);
  struct thread_origin origin = {.id = threads_take_id(),
                                 .start_routine = start_routine,
                                 .made_in_call = made_in_call,
                                 .maker_blocks_sampling = masks_program_blocks_sampling(),
                                 .stack_size = stack_size_of(attributes)};
  *launch = (struct launch){origin, argument};
  threads_count_living(1);
  return launch;
}

static void discard(struct launch *launch) {
  pages_free(launch, sizeof *launch);
  threads_count_living(-1);
}

static struct launch begin(struct launch *launch) {
  struct launch copy = *launch;
  thread_attach(&copy.origin);
  discard(launch);
  return copy;
}

static void *run_posix_thread(void *data) {
  struct launch launch = begin(data);
  return ((void *(*)(void *))launch.origin.start_routine)(launch.argument);
}

static int run_c11_thread(void *data) {
  struct launch launch = begin(data);
  return ((int (*)(void *))launch.origin.start_routine)(launch.argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                            void *argument) {
  __typeof__(&pthread_create) create = NEXT(pthread_create);
  struct launch *launch = prepare((uintptr_t)routine, argument, attributes);
  if (!launch)
    return create(thread, attributes, routine, argument);
  int error = create(thread, attributes, run_posix_thread, launch);
  if (error)
    discard(launch);
  return error;
}

// glibc's thrd_create does not go through the exported pthread_create.
EXPORTED int thrd_create(pthread_t *thread, int (*routine)(void *), void *argument) {
  __typeof__(&thrd_create) create = NEXT(thrd_create);
  struct launch *launch = prepare((uintptr_t)routine, argument, NULL);
  if (!launch)
    return create(thread, routine, argument);
  int error = create(thread, run_c11_thread, launch);
  if (error)
    discard(launch);
  return error;
}
