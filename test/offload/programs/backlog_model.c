// A thread puts off a copy and ends, while the table's user is still without a CPU.
#include <assert.h>

#include "offload/mapping.c" // NOLINT(bugprone-suspicious-include): the test stands in for the table's user

static int pauses;

int nanosleep(const struct timespec *length, struct timespec *left) {
  (void)length;
  (void)left;
  is_in_use = ++pauses < 3;
  return 0;
}

int main(void) {
  static struct backlog backlog;
  struct row row = {0};
  struct item item = {.start = 4096, .size = 80, .flags = ITEM_TO, .upload = &row};
  is_in_use = true;
  mapping_submit(&backlog, &(struct operation){.steps = STEP_ENTER, .item_count = 1, .items = &item});
  mapping_catch_up();
  assert(row.sums[ROW_BYTES] == 0);
  mapping_finish(&backlog);
  assert(row.sums[ROW_BYTES] == 80 && pauses == 3);
  return 0;
}
