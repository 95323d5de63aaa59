#include "openmp/state.h"

#include "core/compiler.h"

RESET_BY_FORK static struct openmp_thread *states;

struct openmp_thread *openmp_states_first(void) {
  return LOAD(states);
}

static struct openmp_thread *claim(void) {
  for (struct openmp_thread *state = openmp_states_first(); state; state = state->next)
    if (!LOAD(state->is_taken) && COMPARE_AND_SWAP(state->is_taken, false, true))
      return state;

  struct openmp_thread *state = pages_allocate(sizeof *state);
  if (!state)
    return NULL;
  state->is_taken = true;
  do
    state->next = openmp_states_first();
  while (!COMPARE_AND_SWAP(states, state->next, state));
  return state;
}

struct openmp_thread *openmp_state_attach(struct thread *thread) {
  STORE(thread->locals[ORDER_OF_OPENMP], claim());
  return thread->locals[ORDER_OF_OPENMP];
}

void openmp_state_release(struct openmp_thread *state) {
  state->member = NULL;
  state->depth = 0;
  STORE(state->is_taken, false);
}
