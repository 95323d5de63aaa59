#include "sampler/loop_records.h"

#include "core/map.h"
#include "writer/budget.h"

enum { TIME_SHIFT = 16, MAX_EARLIER_SAMPLES = 4096 };

// A thread's last sample at one address, with one list of places. The next has mostly the same values.
struct earlier_sample {
  uint64_t number;
  int64_t values[];
};

RESET_BY_FORK static struct map earlier_samples;
RESET_BY_FORK static struct arena arena;
// Of the process's samples so far.
RESET_BY_FORK static uint64_t count, last_time;

static uint64_t flags_of(const struct loop_sample_header *header) {
  return (uint64_t)header->subnormal << 1 | header->is_page_fault;
}

// Samples at nearby addresses have like values in their registers too, so the difference is stored.
static int64_t *last_value(struct loop_log *log, frame_t frame, uint32_t place) {
  if (place < X86_REGISTER_COUNT)
    return &log->last_values[place];
  uint64_t stored = place - X86_REGISTER_COUNT;
  uint64_t instruction = frame_address(frame) + (stored >> 1 ^ -(stored & 1));
  return &log->last_values[X86_REGISTER_COUNT + instruction % (REMEMBERED_VALUES - X86_REGISTER_COUNT)];
}

static void write_whole(struct buffer *facts, uint32_t thread, struct loop_log *log,
                        const struct loop_sample *sample) {
  const struct loop_sample_header *header = &sample->header;
  size_t mark = record_begin(facts, RECORD_LOOP_SAMPLE);
  buffer_frame(facts, header->frame);
  NUMBERS(facts, header->periods, thread, header->time >> TIME_SHIFT, header->gap_ns, flags_of(header));
  for (size_t i = 0; i < header->count; i++) {
    struct kept_value kept = sample->values[i];
    int64_t *last = last_value(log, header->frame, kept.place);
    NUMBERS(facts, kept.place, zigzag(kept.value - *last));
    *last = kept.value;
  }
  record_end(facts, mark);
}

static void write_again(struct buffer *facts, const struct earlier_sample *earlier,
                        const struct loop_sample *sample) {
  const struct loop_sample_header *header = &sample->header;
  uint64_t changed = 0;
  for (size_t i = 0; i < header->count; i++)
    changed |= (uint64_t)(sample->values[i].value != earlier->values[i]) << i;
  size_t mark = record_begin(facts, RECORD_LOOP_SAMPLE_AGAIN);
  NUMBERS(facts, count - earlier->number, header->periods,
          zigzag((int64_t)((header->time >> TIME_SHIFT) - last_time)), header->gap_ns, flags_of(header),
          changed);
  for (size_t i = 0; i < header->count; i++)
    if (changed >> i & 1)
      buffer_number(facts, zigzag(sample->values[i].value - earlier->values[i]));
  record_end(facts, mark);
}

static uint64_t hash_places(uint32_t thread, const struct loop_sample *sample) {
  uint64_t hash = hash_mix(0, thread);
  for (size_t i = 0; i < sample->header.count; i++)
    hash = hash_mix(hash, sample->values[i].place);
  return hash;
}

// NULL when there is no room.
static struct earlier_sample *add_earlier(const struct loop_sample_header *header, uint64_t places) {
  if (earlier_samples.count >= MAX_EARLIER_SAMPLES)
    return NULL;
  struct earlier_sample *added =
      arena_allocate(&arena, sizeof *added + header->count * sizeof *added->values);
  return added && map_put(&earlier_samples, header->frame, places, (uintptr_t)added) ? added : NULL;
}

void loop_records_write(struct buffer *facts, uint32_t thread, struct loop_log *log,
                        const struct loop_sample *sample) {
  const struct loop_sample_header *header = &sample->header;
  size_t length = facts->length;
  uint64_t places = hash_places(thread, sample);
  struct earlier_sample *earlier = (struct earlier_sample *)map_get(&earlier_samples, header->frame, places);
  if (earlier) {
    write_again(facts, earlier, sample);
  } else {
    write_whole(facts, thread, log, sample);
    earlier = add_earlier(header, places);
  }
  if (earlier) {
    earlier->number = count;
    for (size_t i = 0; i < header->count; i++)
      earlier->values[i] = sample->values[i].value;
  }
  count++;
  last_time = header->time >> TIME_SHIFT;
  budget_spend(POOL_SAMPLES, facts->length - length);
}
