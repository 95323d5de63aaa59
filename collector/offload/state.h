// What a thread that runs OpenACC or OpenMP target directives keeps.
#pragma once

#include "core/thread.h"
#include "offload/mapping.h"

// A thread's local is its `struct offload_thread`, or NULL until it meets a directive.
#define ORDER_OF_OFFLOAD 35

// Events that are nested deeper are counted, but their time goes to the event round them.
enum { MAX_OPEN_EVENTS = 16 };

struct offload_thread {
  struct rows rows;
  struct backlog backlog;
  // The items of the data regions that the thread is in, and then those of its present directive.
  struct growable items;
  size_t item_count;
  struct growable regions;
  size_t region_count;
  // Events of the profiling interface that have begun and not ended.
  struct row *open_events[MAX_OPEN_EVENTS];
  size_t open_count;
  ticks_t since;
  bool is_taken;
  struct offload_thread *next;
};

// The calling thread's. NULL when it is not recorded, or memory ran out.
struct offload_thread *offload_state(void);

// States are handed on to later threads and never freed, since postponed operations refer to their rows.
void offload_state_release(struct offload_thread *state);
struct offload_thread *offload_states_first(void);
