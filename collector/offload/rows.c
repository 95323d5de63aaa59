#include "offload/rows.h"

#include "core/compiler.h"
#include "core/hash.h"

// A thread's further directives share rows that have no location. Longer texts are cut.
enum { MAX_ROWS = 16384, MAX_PATH_LENGTH = 4096, MAX_NAME_LENGTH = 512 };

RESET_BY_FORK static uint32_t next_id;
static uint64_t current_round = 1;

// By content, since a runtime may put a name together in a buffer that it uses again.
static uint64_t hash_text(uint64_t hash, struct text text) {
  for (size_t at = 0; at < text.length; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, text.start + at, text.length - at < sizeof word ? text.length - at : sizeof word);
    hash = hash_mix(hash, word);
  }
  return hash + text.length;
}

static struct text keep_text(struct arena *arena, struct text text, size_t longest) {
  size_t length = text.length < longest ? text.length : longest;
  char *copy = length ? arena_allocate(arena, length) : NULL;
  return copy ? (struct text){memcpy(copy, text.start, length), length} : (struct text){0};
}

struct key {
  uint64_t place, rest;
};

static struct key key_of(const struct origin *origin, const struct subject *subject) {
  uint64_t place =
      hash_text(hash_text(hash_mix(origin->frame, origin->line), origin->file), origin->function);
  return (struct key){hash_text(place, subject->name), (uint64_t)(uint32_t)origin->device << 32 |
                                                           origin->interface << 16 | subject->event << 8 |
                                                           subject->implicitness};
}

static struct row *find_or_add(struct rows *rows, const struct origin *origin, const struct subject *subject,
                               size_t most) {
  struct key key = key_of(origin, subject);
  struct row *row = (struct row *)map_get(&rows->by_hash, key.place, key.rest);
  if (row || rows->by_hash.count >= most)
    return row;
  row = arena_allocate(&rows->arena, sizeof *row);
  if (!row || !map_put(&rows->by_hash, key.place, key.rest, (uintptr_t)row))
    return NULL;
  *row =
      (struct row){.id = FETCH_ADD(next_id, 1), .origin = *origin, .subject = *subject, .next = rows->newest};
  row->origin.file = keep_text(&rows->arena, origin->file, MAX_PATH_LENGTH);
  row->origin.function = keep_text(&rows->arena, origin->function, MAX_NAME_LENGTH);
  row->subject.name = keep_text(&rows->arena, subject->name, MAX_NAME_LENGTH);
  STORE(rows->newest, row);
  return row;
}

struct row *rows_find(struct rows *rows, const struct origin *origin, const struct subject *subject) {
  struct row *row = find_or_add(rows, origin, subject, MAX_ROWS);
  if (row)
    return row;
  struct origin nowhere = {.interface = origin->interface, .device = origin->device};
  return find_or_add(rows, &nowhere, &(struct subject){.event = subject->event}, SIZE_MAX);
}

uint64_t rows_current_round(void) {
  return LOAD(current_round);
}

void rows_end_round(void) {
  FETCH_ADD(current_round, 1);
}

void row_add_copy(struct row *row, uint64_t bytes, uint64_t round) {
  if (!row || !bytes)
    return;
  INCREASE(row->sums[ROW_COUNT], 1);
  INCREASE(row->sums[ROW_BYTES], bytes);
  INCREASE(row->sums[ROW_ROUNDS], row->last_round != round);
  row->last_round = round;
}
