#include "writer/wake.h"

#include "core/futex.h"

uint32_t writer_wake_count;

void writer_wake(void) {
  announce_change(&writer_wake_count);
}
