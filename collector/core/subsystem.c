#include "core/subsystem.h"

// The linker names the ends of the section, whose entries are in link order.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern const struct subsystem *__start_ranklens_subsystems[] __attribute__((visibility("hidden")));
extern const struct subsystem *__stop_ranklens_subsystems[] __attribute__((visibility("hidden")));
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
