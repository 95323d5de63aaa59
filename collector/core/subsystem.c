#include "core/subsystem.h"

#include <string.h>

#include "core/memory.h"

// The linker names the ends of each section, whose entries are in link order.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern const struct subsystem *__start_ranklens_subsystems[] __attribute__((visibility("hidden")));
extern const struct subsystem *__stop_ranklens_subsystems[] __attribute__((visibility("hidden")));
extern char __start_ranklens_reset_by_fork[] __attribute__((visibility("hidden")));
extern char __stop_ranklens_reset_by_fork[] __attribute__((visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier)

const struct subsystem *subsystems[ORDER_LIMIT];
size_t subsystem_count;

// Not by qsort, which may call malloc.
void subsystems_sort(void) {
  for (unsigned order = 0; order < ORDER_LIMIT; order++)
    for (const struct subsystem **entry = __start_ranklens_subsystems; entry < __stop_ranklens_subsystems;
         entry++)
      if ((*entry)->order == order)
        subsystems[subsystem_count++] = *entry;
}

static void *initial_values;

static size_t size_of_values(void) {
  return (size_t)(__stop_ranklens_reset_by_fork - __start_ranklens_reset_by_fork);
}

void subsystems_keep_initial_values(void) {
  initial_values = pages_allocate(size_of_values());
  if (initial_values)
    memcpy(initial_values, __start_ranklens_reset_by_fork, size_of_values());
}

bool subsystems_restore_initial_values(void) {
  if (initial_values)
    memcpy(__start_ranklens_reset_by_fork, initial_values, size_of_values());
  return initial_values != NULL;
}
