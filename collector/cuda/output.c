// What the writer thread takes from cuda/.
#include <string.h>

#include "core/subsystem.h"
#include "cuda/activity.h"
#include "cuda/driver.h"
#include "cuda/inheritance.h"
#include "cuda/injection.h"
#include "cuda/timeline.h"

#define ORDER_OF_CUDA 20

static void write_total(struct buffer *chunks, struct entry *entry, bool seal) {
  if (LOAD(entry->amounts[AMOUNT_COUNT]) == entry->sealed[AMOUNT_COUNT])
    return;
  uint64_t fields[1 + AMOUNTS + PEAKS] = {entry->id};
  for (int amount = 0; amount < AMOUNTS; amount++) {
    uint64_t now = LOAD(entry->amounts[amount]);
    fields[1 + amount] = now - entry->sealed[amount];
    if (seal)
      entry->sealed[amount] = now;
  }
  for (int peak = 0; peak < PEAKS; peak++)
    fields[1 + AMOUNTS + peak] = LOAD(entry->peaks[peak]);
  record_numbers(chunks, RECORD_CUDA_TOTAL, fields, COUNT_OF(fields));
}

// One chunk of the sums since the last that was sealed.
static void write_totals(struct buffer *chunks, bool seal) {
  RESET_BY_FORK static ticks_t sealed_until;
  ticks_t now = clock_now();
  if (entries_last_id()) {
    size_t mark = chunk_begin(chunks);
    for (uint32_t id = 1; id <= entries_last_id(); id++)
      if (entries_at(id))
        write_total(chunks, entries_at(id), seal);
    RECORD(chunks, RECORD_CUDA_LOSSES, LOAD(activity_losses.dropped), cuda_timeline_first_gap(),
           LOAD(activity_losses.unified_error), LOAD(activity_losses.has_last_flush));
    chunk_end(chunks, mark, CHUNK_CUDA_TOTALS, 0, sealed_until, now);
  }
  if (seal)
    sealed_until = now;
}

static void write_data(const struct turn *turn) {
  if (cuda_is_inherited())
    return;
  cuda_timeline_drain(turn->data);
  if (turn->totals)
    write_totals(turn->totals, turn->seal);
}

static void define_entry(struct buffer *facts, struct entry *entry) {
  entry->is_defined = true;
  const struct entry_key *key = &entry->key;
  size_t mark = record_begin(facts, RECORD_CUDA_ENTRY);
  buffer_number(facts, entry->id);
  buffer_number(facts, key->kind);
  if (key->kind == ENTRY_NAME) {
    buffer_string(facts, entry->tail, entry->tail_size);
  } else {
    const uint32_t fields[] = {key->name, key->thread, key->device, key->call, key->detail};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
      buffer_number(facts, fields[i]);
    size_t depth = entry->tail_size / sizeof(frame_t);
    buffer_number(facts, depth);
    for (size_t i = 0; i < depth; i++)
      buffer_frame(facts, entry->tail[i]);
  }
  record_end(facts, mark);
}

static void write_devices(struct buffer *facts) {
  static int written;
  for (const struct cuda_device *device; (device = driver_device(written)); written++) {
    size_t mark = record_begin(facts, RECORD_CUDA_DEVICE);
    buffer_number(facts, (uint64_t)written);
    buffer_string(facts, device->uuid, sizeof device->uuid);
    buffer_text(facts, device->name);
    buffer_number(facts, (uint32_t)device->multiprocessors);
    record_end(facts, mark);
  }
}

static void write_status(struct buffer *facts) {
  static bool is_written;
  const struct cuda_status *status = injection_status();
  if (is_written || !status)
    return;
  is_written = true;
  size_t mark = record_begin(facts, RECORD_CUDA_STATUS);
  buffer_number(facts, status->state);
  buffer_number(facts, status->version);
  buffer_number(facts, status->error);
  buffer_text(facts, status->detail);
  buffer_number(facts, injection_was_by_mpi());
  record_end(facts, mark);
}

// The GPU drivers that are loaded, of any maker, so that a reader can tell a job that used no GPU from one
// whose GPU work it can't see.
static void write_drivers(struct buffer *facts) {
  static const char *const cuda[] = {"libcuda.so", NULL};
  static const char *const any[] = {"libcuda.so", "libhsa-runtime", "libze_loader",
                                    "libOpenCL.", "libvulkan.",     NULL};
  RESET_BY_FORK static const char *const *wanted = any;
  char path[PATH_MAX];
  while (wanted && !cuda_is_inherited() && modules_find_loaded(wanted, path)) {
    size_t mark = record_begin(facts, RECORD_GPU_DRIVER);
    buffer_text(facts, basename(path));
    record_end(facts, mark);
    wanted = strncmp(basename(path), cuda[0], strlen(cuda[0])) == 0 ? NULL : cuda;
  }
}

static void write_facts(struct buffer *facts) {
  // Looking through the libraries takes many system calls, so it is done each time that the run has doubled.
  RESET_BY_FORK static ticks_t last_look;
  if (cuda_is_inherited())
    return;
  if (clock_now() >= 2 * last_look) {
    last_look = clock_now();
    write_drivers(facts);
  }
  write_status(facts);
  write_devices(facts);
  for (uint32_t id = 1; id <= entries_last_id(); id++)
    if (entries_at(id) && !entries_at(id)->is_defined)
      define_entry(facts, entries_at(id));
}

// Before CUDA starts there can only be NVTX's entries. They keep their ids, which the program holds as
// handles.
static void start_in_child(void) {
  cuda_note_fork();
  if (cuda_is_inherited())
    return;
  cuda_timeline_forget_all();
  for (uint32_t id = 1; id <= entries_last_id(); id++) {
    struct entry *entry = entries_at(id);
    if (entry)
      *entry = (struct entry){.key = entry->key, .id = entry->id, .tail_size = entry->tail_size};
  }
}

SUBSYSTEM(ORDER_OF_CUDA, .start_in_child = start_in_child, .write_process_data = write_data,
          .define_process_ids = write_facts, .finish = write_drivers);
