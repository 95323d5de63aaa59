#include "offload/mapping.h"

#include "core/clock.h"
#include "core/compiler.h"
#include "offload/present.h"

// Threads share the table. One that finds it in use leaves its operation for the next user, who applies that
// before its own, so the order that the program's synchronisation gave them is kept.
struct postponed {
  struct operation operation;
  size_t capacity; // of `items`
  bool is_waiting;
  struct postponed *next;
  struct postponed *next_of_thread;
  struct item items[];
};

enum { SMALLEST_CAPACITY = 8 };

RESET_BY_FORK static bool is_in_use;
RESET_BY_FORK static struct postponed *newest_postponed;
RESET_BY_FORK static struct present_table table;
static uint64_t operation_number;

static struct extent extent_of(const struct operation *operation, const struct item *item) {
  return (struct extent){operation->device, item->start, item->start + (item->size ? item->size : 1)};
}

static struct block *block_of(const struct operation *operation, const struct item *item) {
  return item->flags & ITEM_UNMAPPED ? NULL : present_find(&table, extent_of(operation, item));
}

static struct block *add_block(const struct operation *operation, const struct item *item) {
  bool takes_room = item->size && !(item->flags & ITEM_UNMAPPED);
  struct block *block = takes_room ? present_add(&table, extent_of(operation, item)) : NULL;
  if (block && item->flags & ITEM_PRESENT)
    block->dynamic = 1;
  else if (block)
    block->made_by = operation_number;
  return block;
}

static uint64_t *references(const struct operation *operation, struct block *block) {
  return operation->steps & STEP_STRUCTURED ? &block->structured : &block->dynamic;
}

static bool is_unused(const struct block *block) {
  return !block->structured && !block->dynamic;
}

static void enter(const struct operation *operation, const struct item *item) {
  struct block *found = block_of(operation, item);
  struct block *block = found ? found : add_block(operation, item);
  bool is_member = item->flags & ITEM_MEMBER;
  if (block && !is_member)
    ++*references(operation, block);
  bool is_new = block && block->made_by == operation_number && (!found || is_member);
  if (is_new || item->flags & (ITEM_ALWAYS | ITEM_UNMAPPED))
    row_add_copy(item->upload, item->size, operation->round);
}

static void release(const struct operation *operation, const struct item *item) {
  struct block *block = block_of(operation, item);
  if (!block)
    return;
  uint64_t *count = references(operation, block);
  if (item->flags & ITEM_FINAL)
    *count = 0;
  else if (*count && !(item->flags & ITEM_MEMBER))
    --*count;
}

static void copy_back(const struct operation *operation, const struct item *item) {
  struct block *block = item->flags & ITEM_FROM ? block_of(operation, item) : NULL;
  if (!block)
    return;
  // Two names for one array bring it back once.
  bool is_due = is_unused(block) && (!block->is_copied_back || item->flags & ITEM_MEMBER);
  if (is_due || item->flags & ITEM_ALWAYS)
    row_add_copy(item->download, item->size, operation->round);
  block->is_copied_back = is_unused(block);
}

static void remove_if_unused(const struct operation *operation, const struct item *item) {
  struct block *block = block_of(operation, item);
  if (block && is_unused(block))
    present_remove(&table, block);
}

static void update(const struct operation *operation, const struct item *item) {
  bool is_there = item->flags & ITEM_UNMAPPED || block_of(operation, item) ||
                  (item->flags & ITEM_PRESENT && add_block(operation, item));
  if (!is_there)
    return;
  row_add_copy(item->upload, item->size, operation->round);
  row_add_copy(item->download, item->size, operation->round);
}

static void for_each_item(const struct operation *operation,
                          void (*step)(const struct operation *, const struct item *)) {
  for (size_t i = 0; i < operation->item_count; i++)
    step(operation, &operation->items[i]);
}

static void apply(const struct operation *operation) {
  operation_number++;
  if (!operation->steps)
    for_each_item(operation, update);
  if (operation->steps & STEP_ENTER)
    for_each_item(operation, enter);
  if (operation->steps & STEP_EXIT) {
    for_each_item(operation, release);
    for_each_item(operation, copy_back);
    for_each_item(operation, remove_if_unused);
  }
}

// The thread's buffers form a ring in the order of their use, so only the one after the last can be free.
static struct postponed *free_buffer(struct backlog *backlog, size_t item_count) {
  struct postponed *last = backlog->last_used;
  struct postponed *buffer = last ? last->next_of_thread : NULL;
  while (buffer && buffer != last && !LOAD(buffer->is_waiting) && buffer->capacity < item_count)
    buffer = last->next_of_thread = buffer->next_of_thread; // too small ones are given up
  if (buffer && !LOAD(buffer->is_waiting) && buffer->capacity >= item_count)
    return backlog->last_used = buffer;

  while (backlog->capacity < item_count)
    backlog->capacity = backlog->capacity ? backlog->capacity * 2 : SMALLEST_CAPACITY;
  buffer = arena_allocate(&backlog->arena, sizeof *buffer + backlog->capacity * sizeof(struct item));
  if (!buffer)
    return NULL;
  buffer->capacity = backlog->capacity;
  buffer->next_of_thread = last ? last->next_of_thread : buffer;
  if (last)
    last->next_of_thread = buffer;
  return backlog->last_used = buffer;
}

static void postpone(struct backlog *backlog, const struct operation *operation) {
  struct postponed *copy = free_buffer(backlog, operation->item_count);
  if (!copy)
    return;
  copy->is_waiting = true;
  copy->operation = *operation;
  copy->operation.items = memcpy(copy->items, operation->items, operation->item_count * sizeof(struct item));
  do
    copy->next = LOAD(newest_postponed);
  while (!COMPARE_AND_SWAP(newest_postponed, copy->next, copy));
}

static struct postponed *take_postponed_oldest_first(void) {
  struct postponed *oldest = NULL;
  for (struct postponed *rest = __atomic_exchange_n(&newest_postponed, NULL, __ATOMIC_ACQ_REL); rest;) {
    struct postponed *taken = rest;
    rest = taken->next;
    taken->next = oldest;
    oldest = taken;
  }
  return oldest;
}

// If it returns true, the caller must end its use.
static bool begin_use(void) {
  if (!COMPARE_AND_SWAP(is_in_use, false, true))
    return false;
  for (struct postponed *rest = LOAD(newest_postponed) ? take_postponed_oldest_first() : NULL; rest;) {
    struct postponed *taken = rest;
    rest = taken->next;
    apply(&taken->operation);
    STORE(taken->is_waiting, false);
  }
  return true;
}

void mapping_submit(struct backlog *backlog, const struct operation *operation) {
  if (!operation->item_count)
    return;
  if (begin_use()) {
    apply(operation);
    STORE(is_in_use, false);
  } else {
    postpone(backlog, operation);
  }
}

void mapping_catch_up(void) {
  if (LOAD(newest_postponed) && begin_use())
    STORE(is_in_use, false);
}

// The table's user may have lost its CPU. The wait has a limit, since a signal handler may never let it
// return.
void mapping_finish(const struct backlog *backlog) {
  enum { MOST_PAUSES = 1000 };
  const struct timespec pause = clock_timespec(NS_PER_MS);
  for (int i = 0; i < MOST_PAUSES && backlog->last_used && LOAD(backlog->last_used->is_waiting); i++) {
    nanosleep(&pause, NULL);
    mapping_catch_up();
  }
}
