// A cache of where a thread's messages go. A call site nearly always repeats a communicator, rank and tag,
// and one look here then replaces those for the communicator, the channel and the peer's totals.
#pragma once

#include "core/compiler.h"
#include "mpi/channels.h"

enum { ROUTE_BITS = 8 };

struct route {
  const struct site *site;
  // As the program passed them.
  word comm;
  uint64_t rank_and_tag;         // in one word: a load of two narrower stores would stall
  uint32_t communicator_changes; // when it was found

  struct communicator *communicator;
  struct channel *channel;
  struct peer *totals; // NULL for a receive
} __attribute__((aligned(64)));

// Direct-mapped: a new route replaces any other in its slot.
struct routes {
  struct route slots[1 << ROUTE_BITS];
};

static inline struct route *routes_slot(struct routes *routes, const struct route *key) {
  return &routes
              ->slots[((uintptr_t)key->site + key->rank_and_tag) * 0x9e3779b97f4a7c15U >> (64 - ROUTE_BITS)];
}

// Needs no lock: a program may not free a communicator while another thread passes it to MPI.
static inline const struct route *routes_find(struct routes *routes, const struct route *key) {
  const struct route *route = routes_slot(routes, key);
  bool is_same = route->site == key->site && route->comm == key->comm &&
                 route->rank_and_tag == key->rank_and_tag &&
                 route->communicator_changes == LOAD(communicator_changes);
  return is_same ? route : NULL;
}
