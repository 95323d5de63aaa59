#include "openmp/ledger.h"

#include <errno.h>

#include "core/compiler.h"

// A thread's further regions and places share rows that have no location.
enum { MAX_ROWS = 16384 };

RESET_BY_FORK static uint32_t next_share_id, next_place_id;
static uint32_t epoch;

void ledgers_recheck_addresses(void) {
  FETCH_ADD(epoch, 1);
}

static frame_t frame_at(uintptr_t address) {
  int saved_errno = errno;
  frame_t frame = address ? unwind_frame_at(address) : frame_make(MODULE_UNKNOWN, 0);
  errno = saved_errno;
  return frame;
}

// A return address lies after its call, perhaps on the next line.
static uintptr_t inside_call(uintptr_t return_address) {
  return return_address ? return_address - 1 : 0;
}

static uintptr_t address_within_limit(const struct map *map, uintptr_t address, uint64_t key) {
  return UNLIKELY(map->count >= MAX_ROWS) && !map_get(map, address, key) ? 0 : address;
}

struct share *ledger_share(struct ledger *ledger, const struct region *region, struct role role) {
  struct map *map = &ledger->shares_by_address;
  uint64_t key = (uint64_t)role.number << 32 | (uint64_t)role.team_size << 16 | role.outer_threads;
  uintptr_t call = inside_call(region->return_address);
  uintptr_t address = address_within_limit(map, region->body ? region->body : call, key);
  struct share *share = (struct share *)map_get(map, address, key);
  uint32_t now = LOAD(epoch);
  if (share && share->epoch == now)
    return share;

  frame_t frame = frame_at(address);
  if (!share || share->frame != frame) {
    share = arena_allocate(&ledger->arena, sizeof *share);
    if (!share || !map_put(map, address, key, (uintptr_t)share))
      return NULL;
    share->id = FETCH_ADD(next_share_id, 1);
    share->frame = frame;
    share->caller = frame_at(address ? call : 0);
    share->runtime = region->runtime;
    share->role = role;
    share->next = ledger->shares;
    STORE(ledger->shares, share);
  }
  share->epoch = now;
  return share;
}

void ledger_add_wait(struct ledger *ledger, const struct share *share, enum place_kind kind,
                     uintptr_t return_address, uint64_t ticks) {
  struct map *map = &ledger->places_by_address;
  uint64_t key = (uint64_t)share->id << 8 | kind;
  uintptr_t address = address_within_limit(map, inside_call(return_address), key);
  struct place *place = (struct place *)map_get(map, address, key);
  if (UNLIKELY(!place)) {
    place = arena_allocate(&ledger->arena, sizeof *place);
    if (!place || !map_put(map, address, key, (uintptr_t)place))
      return;
    place->id = FETCH_ADD(next_place_id, 1);
    place->share = share;
    place->kind = kind;
    place->frame = frame_at(address);
    place->next = ledger->places;
    STORE(ledger->places, place);
  }
  INCREASE(place->waits.count, 1);
  INCREASE(place->waits.ticks, ticks);
}
