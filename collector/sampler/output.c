// Turns the samples in each thread's ring into totals and a timeline. For the writer thread.
#include "sampler/nodes.h"
#include "sampler/sampler.h"
#include "writer/budget.h"

// A total holds the number of samples in its low half and their timer periods in its high half.
enum { PERIODS_SHIFT = 32 };

// What a sample has in common with the one before it in its chunk is left out.
struct usual {
  uint64_t periods, cpu;
};

static void write_timestamped(struct buffer *data, struct sample_log *log, struct usual *usual,
                              const struct sample_header *sample, uint64_t node) {
  unsigned level = budget_level(POOL_SAMPLES);
  bool is_crash = sample->periods == 0;
  if (!is_crash && (level == LEVEL_SPENT || log->samples_seen++ % (UINT64_C(1) << level) != 0))
    return;
  ticks_t time = sample->time > log->last_sample ? sample->time : log->last_sample;
  struct usual own = {(uint64_t)sample->periods << level, sample->cpu};
  bool differs = own.periods != usual->periods || own.cpu != usual->cpu;
  NUMBERS(data, time - log->last_sample, node << 1 | differs);
  if (differs)
    NUMBERS(data, own.periods, own.cpu);
  *usual = own;
  log->last_sample = time;
}

static void drain_thread(const struct turn *turn, struct thread *thread) {
  static struct sample sample;
  struct buffer *data = turn->data;
  struct ring *ring = &sampler_of(thread)->ring;
  struct sample_log *log = &sampler_of(thread)->log;
  ticks_t start = log->last_sample;
  struct usual usual = {0};
  size_t mark = chunk_begin(data);
  while (ring_length(ring)) {
    ring_pop(ring, &sample.header, sizeof sample.header);
    ring_pop(ring, sample.frames, sample.header.depth * sizeof(frame_t));
    uint64_t node = samples_find_node(turn->facts, &sample);
    log->newest_node = node;
    log->newest_sample = sample.header.time;
    uint64_t total = map_get(&log->unsealed_samples, node, 0);
    map_put(&log->unsealed_samples, node, 0, total + 1 + ((uint64_t)sample.header.periods << PERIODS_SHIFT));
    uint64_t on_cpu = map_get(&log->unsealed_cpus, sample.header.cpu, 0);
    if (sample.header.periods)
      map_put(&log->unsealed_cpus, sample.header.cpu, 0, on_cpu + sample.header.periods);
    write_timestamped(data, log, &usual, &sample.header, node);
  }
  chunk_end(data, mark, CHUNK_PACKED_SAMPLES, thread->id, start, log->last_sample);
  budget_spend(POOL_SAMPLES, data->length - mark);
}

static void write_cpus(struct buffer *totals, const struct map *cpus) {
  if (!cpus->count)
    return;
  size_t mark = record_begin(totals, RECORD_CPU_TOTALS);
  for (size_t i = 0; i < cpus->capacity; i++) {
    if (cpus->entries[i].value) {
      buffer_number(totals, cpus->entries[i].first);
      buffer_number(totals, cpus->entries[i].value);
    }
  }
  record_end(totals, mark);
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  struct map *unsealed = &sampler_of(thread)->log.unsealed_samples;
  size_t mark = record_begin(totals, RECORD_SAMPLE_TOTAL);
  for (size_t i = 0; i < unsealed->capacity; i++) {
    const struct map_entry *entry = &unsealed->entries[i];
    if (entry->value)
      NUMBERS(totals, entry->first, (uint32_t)entry->value, entry->value >> PERIODS_SHIFT);
  }
  record_end_rows(totals, mark);
  write_cpus(totals, &sampler_of(thread)->log.unsealed_cpus);
  if (seal) {
    map_clear(unsealed);
    map_clear(&sampler_of(thread)->log.unsealed_cpus);
  }
}

static void release_thread(struct thread *thread) {
  map_free(&sampler_of(thread)->log.unsealed_samples);
  map_free(&sampler_of(thread)->log.unsealed_cpus);
}

SUBSYSTEM(ORDER_OF_SAMPLER, .local_size = sizeof(struct thread_sampler), .start = sampler_start,
          .start_thread = sampler_attach, .end_thread = sampler_detach, .stop = sampler_stop,
          .crash = sampler_note_crash, .drain_thread = drain_thread, .write_thread_totals = write_totals,
          .release_thread = release_thread);
