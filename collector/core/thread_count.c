// Hides the writer thread from CPython. From 3.12, os.fork reads the number of threads from /proc/self/stat,
// and prints a warning if there are several. It opens that file by fopen64, which Python programs never use.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/process.h"
#include "core/small_file.h"
#include "core/symbols.h"
#include "core/thread.h"
#include "loader/lookup.h"
#include "unwind/modules.h"

static const char stat_path[] = "/proc/self/stat";

static bool is_cpython(uintptr_t address) {
  uintptr_t landmark = (uintptr_t)lookup_from(_r_debug.r_map, "PyOS_AfterFork_Parent").address;
  const struct module *module = landmark ? modules_find(landmark) : NULL;
  return module && range_holds(module->code, address);
}

// Fields are numbered as in proc(5). The second is the program's name, which may hold any character.
static char *find_thread_count(char *text) {
  enum { NAME = 2, THREAD_COUNT = 20 };
  char *at = strrchr(text, ')');
  for (int field = NAME; at && field < THREAD_COUNT; field++)
    at = strchr(at + 1, ' ');
  return at ? at + 1 : NULL;
}

// NULL unless the program has one thread. Then no library can be unloaded while they are searched.
RARE static FILE *open_without_writer(uintptr_t caller) {
  char text[1024];
  int saved_errno = errno;
  bool is_wanted =
      threads_living() == 1 && is_cpython(caller) && small_file_read(stat_path, text, sizeof text);
  char *count = is_wanted ? find_thread_count(text) : NULL;
  FILE *copy = count ? fmemopen(NULL, sizeof text, "w+") : NULL;
  if (copy) {
    if (process_has_writer() && strncmp(count, "2 ", 2) == 0)
      *count = '1';
    fputs(text, copy);
    rewind(copy);
  }
  errno = saved_errno;
  return copy;
}

static __typeof__(&fopen64) next_fopen64(void) {
  return NEXT(fopen64);
}

// Beforehand, since dlsym is not safe in the child of a threaded program, and clears dlerror.
__attribute__((constructor)) static void find_fopen64(void) {
  next_fopen64();
}

EXPORTED FILE *fopen64(const char *path, const char *mode) {
  const char *volatile given = path; // it is declared never to be null, but glibc lets that fail
  FILE *copy = given && strcmp(path, stat_path) == 0
                   ? open_without_writer((uintptr_t)__builtin_return_address(0))
                   : NULL;
  return copy ? copy : next_fopen64()(path, mode);
}
