#include "offload/state.h"

#include "core/process.h"

RESET_BY_FORK static struct offload_thread *states;

struct offload_thread *offload_states_first(void) {
  return LOAD(states);
}

static struct offload_thread *claim(void) {
  struct offload_thread *state = offload_states_first();
  while (state && !COMPARE_AND_SWAP(state->is_taken, false, true))
    state = state->next;
  if (state)
    return state;
  state = pages_allocate(sizeof *state);
  if (state) {
    state->is_taken = true;
    state->next = offload_states_first();
    while (!COMPARE_AND_SWAP(states, state->next, state))
      state->next = offload_states_first();
  }
  return state;
}

struct offload_thread *offload_state(void) {
  struct thread *thread = process_is_recorded() ? current_thread : NULL;
  if (thread && !thread->locals[ORDER_OF_OFFLOAD])
    STORE(thread->locals[ORDER_OF_OFFLOAD], claim());
  return thread ? thread->locals[ORDER_OF_OFFLOAD] : NULL;
}

void offload_state_release(struct offload_thread *state) {
  state->item_count = state->region_count = state->open_count = 0;
  STORE(state->is_taken, false);
}
