#include "cuda/activity.h"

#include <stdlib.h>

#include "cuda/inheritance.h"
#include "cuda/library.h"
#include "cuda/timeline.h"
#include "cuda/work.h"

// A buffer comes back only when all its work has ended, which on a busy device means when it is full. So a
// program with few kernels gets small ones, and a kill loses little.
enum { SMALLEST_BUFFER = 32 * 1024, LARGEST_BUFFER = 1024 * 1024 };
static const uint64_t quick_fill_ns = 50 * NS_PER_MS;

static const uint32_t needed_kinds[] = {RL_ACTIVITY_KERNEL, RL_ACTIVITY_COPY, RL_ACTIVITY_SET,
                                        RL_ACTIVITY_PEER_COPY};

struct activity_losses activity_losses;

static size_t next_buffer_size(void) {
  static uint64_t last_asked;
  static size_t last_size;
  uint64_t now = cuda_now();
  size_t size = now - LOAD(last_asked) < quick_fill_ns ? LOAD(last_size) * 2 : LOAD(last_size) / 2;
  size = size < SMALLEST_BUFFER ? SMALLEST_BUFFER : size;
  size = size > LARGEST_BUFFER ? LARGEST_BUFFER : size;
  STORE(last_asked, now);
  STORE(last_size, size);
  return size;
}

// From the heap, unlike the collector's other memory: should the program take CUPTI over, its own callback
// will be handed these buffers, and will free them.
static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  size_t wanted = next_buffer_size();
  *buffer = malloc(wanted);
  *size = *buffer ? wanted : 0;
  *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)context;
  (void)stream;
  (void)size;
  uint32_t *record = NULL;
  while (used && cuda_is_recorded() && cupti.ActivityGetNextRecord(buffer, used, &record) == 0)
    work_count(record);
  free(buffer);
}

uint32_t activity_start(void) {
  uint32_t error = cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
  for (size_t i = 0; i < COUNT_OF(needed_kinds) && !error; i++)
    error = cupti.ActivityEnable(needed_kinds[i]);
  if (error)
    activity_stop();
  else
    work_read_clock();
  return error;
}

void activity_stop(void) {
  for (size_t i = 0; i < COUNT_OF(needed_kinds); i++)
    cupti.ActivityDisable(needed_kinds[i]);
}

// The CPU's page faults are left out: no finding needs them, and tracing them slows the program.
static uint32_t configure_unified(uint32_t scope) {
  static const uint32_t counters[] = {RL_UNIFIED_TO_DEVICE, RL_UNIFIED_TO_HOST, RL_UNIFIED_BETWEEN_DEVICES,
                                      RL_UNIFIED_GPU_FAULT, RL_UNIFIED_THRASHING};
  struct cupti_unified_wish wishes[COUNT_OF(counters)];
  for (size_t i = 0; i < COUNT_OF(counters); i++)
    wishes[i] = (struct cupti_unified_wish){.scope = scope, .counter = counters[i], .enable = 1};
  return cupti.ActivityConfigureUnifiedMemoryCounter(wishes, COUNT_OF(wishes));
}

// The scope is deprecated, and CUPTI does not say which values it still accepts.
void activity_start_unified(void) {
  uint32_t error = configure_unified(RL_SCOPE_ALL_DEVICES) ? configure_unified(RL_SCOPE_ONE_DEVICE) : 0;
  STORE(activity_losses.unified_error, error ? error : cupti.ActivityEnable(RL_ACTIVITY_UNIFIED));
}

void activity_flush(bool is_last) {
  work_read_clock();
  bool is_flushed = cupti.ActivityFlushAll(is_last ? RL_CUPTI_FLUSH_FORCED : 0) == 0;
  size_t dropped = 0;
  if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == 0)
    INCREASE(activity_losses.dropped, dropped);
  if (is_last && is_flushed)
    STORE(activity_losses.has_last_flush, true);
}
