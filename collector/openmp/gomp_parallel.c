// Stands in front of the calls that start a region under libgomp, and has the team run a trampoline in place
// of the region's body.
#include "openmp/gomp.h"
#include "openmp/team.h"

typedef void body_t(void *);

// One region's start: what to hand to the runtime.
struct start {
  const struct binding *binding;
  body_t *body;
  void *data;
  struct team *team;
};

static void join(struct team *team, const struct binding *binding) {
  int (*thread_number)(void) = binding->functions[INDEX_omp_get_thread_num];
  int (*team_size)(void) = binding->functions[INDEX_omp_get_num_threads];
  team_join(team, (unsigned)thread_number(), (unsigned)team_size());
}

static void trampoline(void *data) {
  struct team *team = data;
  join(team, team->launch.binding);
  team->launch.body(team->launch.data);
  team_switch(PHASE_LAST_BARRIER);
}

static struct start begin(body_t *body, void *data, const void *return_address) {
  const struct binding *binding = gomp_binding(body, true);
  struct team *team = NULL;
  if (binding->runtime)
    team = team_begin(&(struct region){(uintptr_t)body, (uintptr_t)return_address, binding->runtime});
  else
    gomp_pending_body = (uintptr_t)body;
  if (!team)
    return (struct start){binding, body, data, NULL};
  team->launch = (struct launch){NULL, body, data, binding};
  return (struct start){binding, trampoline, team, team};
}

static void end(const struct binding *binding) {
  if (binding->runtime)
    team_end();
  else
    gomp_pending_body = 0;
}

#define PARALLEL(name, parameters, arguments)                                                                \
  EXPORTED void name(body_t *body, void *data, LIST parameters) {                                            \
    struct start start = begin(body, data, RETURN_ADDRESS());                                                \
    GOMP_NEXT(start.binding, name)(start.body, start.data, LIST arguments);                                  \
    end(start.binding);                                                                                      \
  }

#define PARALLEL_LOOP(name)                                                                                  \
  PARALLEL(name, (unsigned threads, long from, long to, long step, long chunk, unsigned flags),              \
           (threads, from, to, step, chunk, flags))

#define PARALLEL_RUNTIME_LOOP(name)                                                                          \
  PARALLEL(name, (unsigned threads, long from, long to, long step, unsigned flags),                          \
           (threads, from, to, step, flags))

PARALLEL(GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))
PARALLEL(GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags), (threads, count, flags))
PARALLEL_LOOP(GOMP_parallel_loop_static)
PARALLEL_LOOP(GOMP_parallel_loop_dynamic)
PARALLEL_LOOP(GOMP_parallel_loop_guided)
PARALLEL_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
PARALLEL_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
PARALLEL_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
PARALLEL_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
PARALLEL_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

EXPORTED unsigned GOMP_parallel_reductions(body_t *body, void *data, unsigned threads, unsigned flags) {
  struct start start = begin(body, data, RETURN_ADDRESS());
  if (start.team)
    start.team->launch.reductions = *(void **)data;
  unsigned size = GOMP_NEXT(start.binding, GOMP_parallel_reductions)(start.body, start.data, threads, flags);
  end(start.binding);
  return size;
}

// Before GCC 4.9, the program started the team, ran the body itself, and then called GOMP_parallel_end.
#define PARALLEL_START(name, parameters, arguments)                                                          \
  EXPORTED void name(body_t *body, void *data, LIST parameters) {                                            \
    struct start start = begin(body, data, RETURN_ADDRESS());                                                \
    GOMP_NEXT(start.binding, name)(start.body, start.data, LIST arguments);                                  \
    if (start.team)                                                                                          \
      join(start.team, start.binding);                                                                       \
  }

#define PARALLEL_LOOP_START(name)                                                                            \
  PARALLEL_START(name, (unsigned threads, long from, long to, long step, long chunk),                        \
                 (threads, from, to, step, chunk))

PARALLEL_START(GOMP_parallel_start, (unsigned threads), (threads))
PARALLEL_START(GOMP_parallel_sections_start, (unsigned threads, unsigned count), (threads, count))
PARALLEL_LOOP_START(GOMP_parallel_loop_static_start)
PARALLEL_LOOP_START(GOMP_parallel_loop_dynamic_start)
PARALLEL_LOOP_START(GOMP_parallel_loop_guided_start)
PARALLEL_START(GOMP_parallel_loop_runtime_start, (unsigned threads, long from, long to, long step),
               (threads, from, to, step))

EXPORTED void GOMP_parallel_end(void) {
  const struct binding *binding = gomp_binding(RETURN_ADDRESS(), false);
  if (binding->runtime)
    team_switch(PHASE_LAST_BARRIER);
  GOMP_NEXT(binding, GOMP_parallel_end)();
  end(binding);
}
