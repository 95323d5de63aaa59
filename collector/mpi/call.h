// One intercepted call, and the hooks that read its arguments.
//
// Hooks run only under a known ABI, and hold world_lock. What needs a valid argument runs after the call has
// succeeded, so a wrong one meets MPI's own checks first and the program sees the error that it would have
// seen.
#pragma once

#include "core/clock.h"
#include "core/compiler.h"
#include "mpi/abi.h"
#include "mpi/mpi_thread.h"
#include "mpi/requests.h"

struct part {
  uint32_t kind, communicator;
  int peer, tag;
  uint32_t number;
  uint64_t value;
};

// Kept small: a larger one is zeroed by a string instruction, which is slow to start. A quick function
// (function.h) keeps it in registers, but only if every function that gets its address is inlined.
struct call {
  const struct mpi_function *function;
  word *arguments;
  struct mpi_thread *mpi;
  struct communicator *communicator; // or the window
  ticks_t enter, exit;
  uint64_t bytes;
  size_t part_count;
  bool is_empty_poll;
  // The longest time since one of its channels or its communicator was last used. Another rank may have
  // waited that long for this call.
  ticks_t longest_silence;
  const struct route *route; // of its one message, if the thread had it already
};

#define HAS(call, role) ((call)->function->at.role != 0)
#define ARGUMENT(call, role) ((call)->arguments[(call)->function->at.role])
#define INT(call, role) ((int)ARGUMENT(call, role))
#define INT_AT(call, role) (*(const int *)ARGUMENT(call, role))
#define HANDLE(call, role) abi_handle(ARGUMENT(call, role))
#define HANDLE_AT(call, role) abi_handle_at(ARGUMENT(call, role), 0)
#define COUNT(call, role)                                                                                    \
  ((call)->function->has_large_counts ? (int64_t)ARGUMENT(call, role) : INT(call, role))

// A call that completes more requests than this keeps the first ones, so that it fits in the ring.
enum { MAX_PARTS = 16384 };

// A thread has room for one from its start.
ALWAYS_INLINE void call_add_part(struct call *call, struct part part) {
  struct growable *parts = &call->mpi->parts;
  size_t count = call->part_count;
  if (count == 0 || (count < MAX_PARTS && growable_reserve(parts, (count + 1) * sizeof part)))
    ((struct part *)parts->data)[call->part_count++] = part;
}

// Whether it sends or receives one message, and does nothing else.
ALWAYS_INLINE bool call_can_have_route(const struct call *call, enum family family) {
  return (family == FAMILY_SEND || family == FAMILY_RECEIVE) && HAS(call, comm) &&
         !call->function->is_persistent;
}

// Of a call that can have a route.
ALWAYS_INLINE int call_rank(const struct call *call) {
  return HAS(call, dest) ? INT(call, dest) : INT(call, source);
}

ALWAYS_INLINE int call_tag(const struct call *call) {
  return HAS(call, dest) ? INT(call, sendtag) : INT(call, recvtag);
}

ALWAYS_INLINE struct route call_route_key(const struct call *call, const struct site *site) {
  return (struct route){.site = site,
                        .comm = ARGUMENT(call, comm),
                        .rank_and_tag = (uint64_t)call_rank(call) << 32 | (uint32_t)call_tag(call)};
}

typedef void hook(struct call *call);

// point_to_point.c
hook receive_before, send_after, receive_after, receive_failed, sendrecv_after, probe_after;
// In place of those, for a call that has a route; and after them, for one that could have had one.
hook routed_after, remember_route;

// completion.c
hook start_after, complete_before, complete_after, complete_failed, cancel_after, request_free_before;

// collectives.c
hook collective_after;

// objects.c
hook create_after, connect_after, free_before, one_sided_after, file_after;
