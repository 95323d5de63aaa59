// Encodes the loop samples on its standard input, and writes their records to its standard output. A sample
// is its thread, address, periods, time, gap, subnormal bits and count, then each value's place and the
// value.
#include <inttypes.h>
#include <stdio.h>

#include "sampler/loop_records.h"
#include "writer/budget.h"

enum { THREADS = 2 };

void budget_spend(enum pool pool, uint64_t bytes) {
  (void)pool;
  (void)bytes;
}

static int64_t next(void) {
  int64_t number = -1;
  return scanf("%" SCNd64, &number) == 1 ? number : -1;
}

int main(void) {
  static struct loop_log logs[THREADS];
  static struct loop_sample sample;
  struct buffer facts = {0};
  for (int64_t id = 0; (id = next()) >= 0;) {
    sample.header.frame = frame_make(MODULE_FIRST_FILE, (uint64_t)next());
    sample.header.periods = (uint64_t)next();
    sample.header.time = (ticks_t)next();
    sample.header.gap_ns = (uint32_t)next();
    sample.header.subnormal = (uint32_t)next();
    sample.header.count = (uint32_t)next();
    for (uint32_t i = 0; i < sample.header.count; i++) {
      sample.values[i].place = (uint32_t)next();
      sample.values[i].value = next();
    }
    loop_records_write(&facts, (uint32_t)id, &logs[id], &sample);
  }
  return fwrite(facts.block.data, 1, facts.length, stdout) != facts.length;
}
