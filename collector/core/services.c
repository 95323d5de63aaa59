#include "core/services.h"

#include <string.h>

#include "core/compiler.h"
#include "core/small_file.h"

// Each is run as `python -c "from MODULE import main; ..."`. loky's tracker has the same name as the first.
static const char *const commands[] = {".resource_tracker import main", ".semaphore_tracker import main",
                                       ".forkserver import main"};

bool services_include_this_process(void) {
  char arguments[1024];
  size_t length = small_file_read("/proc/self/cmdline", arguments, sizeof arguments);
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    if (memmem(arguments, length, commands[i], strlen(commands[i])))
      return true;
  return false;
}
