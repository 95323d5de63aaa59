#include "writer/wake.h"

#include "core/futex.h"

RESET_BY_FORK uint32_t writer_wake_count, writer_wishes;

void writer_wake(void) {
  announce_change(&writer_wake_count);
}

void writer_ask(enum wish wish) {
  __atomic_fetch_or(&writer_wishes, wish, __ATOMIC_ACQ_REL);
  writer_wake();
}
