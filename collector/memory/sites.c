#include "memory/sites.h"

#include <string.h>

#include "core/hash.h"
#include "core/memory.h"
#include "python/splice.h"
#include "writer/format.h"

enum {
  SLOT_COUNT = 2 * MAX_SITES,
  MAX_FRAMES = 32 * MAX_SITES,
  // When three quarters of a table are used, a new path keeps only its innermost frames.
  SHORT_DEPTH = 4,
  MAX_STEPS = 512,
  // A walk needs under 3 kB of the thread's stack.
  WALK_ROOM = 4096,
};

static struct tables {
  uint16_t slots[SLOT_COUNT]; // open addressing; a site's index plus 1
  struct heap_site sites[MAX_SITES];
  frame_t frames[MAX_FRAMES];
} * tables;

static size_t claimed_sites, claimed_frames;

bool heap_sites_start(void) {
  tables = pages_allocate(sizeof *tables);
  return tables != NULL;
}

void heap_sites_forget_all(void) {
  if (claimed_sites)
    pages_clear(tables, pages_round_up(sizeof *tables));
  claimed_sites = claimed_frames = 0;
}

// As in CPU samples, one frame stands for all that are inside an MPI call.
__attribute__((noinline)) static size_t walk_stack(const struct thread *thread, struct caller caller,
                                                   frame_t *frames) {
  const struct active_call *call = &thread->call;
  struct splice stack;
  splice_begin(&stack, thread, SPLICE_ALLOCATION, frames, MAX_SITE_DEPTH);
  struct walk walk;
  unwind_from_caller(&walk, caller, thread->stack);
  enum step step = STEP_MOVED;
  for (int steps = 0; step == STEP_MOVED && steps < MAX_STEPS; steps++) {
    if (call->wrapper_stack && walk.address == call->caller.return_address - 1)
      splice_start_at_call(&stack, call->frame, call->caller);
    if (!splice_add(&stack, &walk))
      break;
    step = unwind_step(&walk);
  }
  return splice_finish(&stack, step == STEP_OUTERMOST);
}

// The size of a coroutine's stack or a signal stack is not known, so there only the caller is kept. Moving to
// a stack of our own would mislead a garbage collector that stops the thread meanwhile.
static size_t collect_frames(const struct thread *thread, struct caller caller, frame_t *frames) {
  struct range stack = thread->stack.range;
  if (range_holds(stack, caller.stack_pointer) && caller.stack_pointer - stack.start >= WALK_ROOM)
    return walk_stack(thread, caller, frames);
  frames[0] = frame_make(MODULE_NOT_LOOKED_UP, frame_address(arch_plain_address(caller.return_address) - 1));
  frames[1] = frame_make(MODULE_LOST_CALLERS, 0);
  return 2;
}

static struct heap_site *create(uint64_t key, const frame_t *frames, size_t depth, uint16_t size_class) {
  size_t index = FETCH_ADD(claimed_sites, 1);
  size_t first_frame = FETCH_ADD(claimed_frames, depth);
  if (index >= MAX_SITES || first_frame + depth > MAX_FRAMES)
    return NULL;
  struct heap_site *site = &tables->sites[index];
  site->key = key;
  site->depth = (uint16_t)depth;
  site->size_class = size_class;
  STORE(site->frames, memcpy(&tables->frames[first_frame], frames, depth * sizeof *frames));
  return site;
}

// Two threads may add the same site at once. The reader joins them, so that is harmless.
static struct heap_site *intern(const frame_t *frames, size_t depth, uint16_t size_class, bool may_add) {
  uint64_t key = size_class;
  for (size_t i = 0; i < depth; i++)
    key = hash_mix(hash_mix(key, 0), frames[i]);
  size_t slot = key % SLOT_COUNT;
  for (uint16_t number = 0; (number = LOAD(tables->slots[slot])); slot = (slot + 1) % SLOT_COUNT)
    if (tables->sites[number - 1].key == key)
      return &tables->sites[number - 1];
  struct heap_site *site = may_add ? create(key, frames, depth, size_class) : NULL;
  while (site && !COMPARE_AND_SWAP(tables->slots[slot], 0, (uint16_t)(heap_sites_index(site) + 1)))
    slot = (slot + 1) % SLOT_COUNT;
  return site;
}

struct heap_site *heap_sites_find(const struct thread *thread, struct caller caller, size_t size,
                                  frame_t *scratch) {
  size_t depth = collect_frames(thread, caller, scratch);
  uint16_t size_class = size <= 1 ? 0 : (uint16_t)(64 - __builtin_clzl(size - 1));
  bool has_room = LOAD(claimed_sites) < MAX_SITES / 4 * 3 && LOAD(claimed_frames) < MAX_FRAMES / 4 * 3;
  struct heap_site *site = intern(scratch, depth, size_class, has_room || depth <= SHORT_DEPTH);
  if (site || depth <= SHORT_DEPTH)
    return site;
  scratch[SHORT_DEPTH] = frame_make(MODULE_LOST_CALLERS, 0);
  return intern(scratch, SHORT_DEPTH + 1, size_class, true);
}

size_t heap_sites_count(void) {
  size_t count = LOAD(claimed_sites);
  return count < MAX_SITES ? count : MAX_SITES;
}

struct heap_site *heap_sites_at(size_t index) {
  return &tables->sites[index];
}

size_t heap_sites_index(const struct heap_site *site) {
  return (size_t)(site - tables->sites);
}
