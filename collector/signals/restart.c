#include "signals/restart.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "core/symbols.h"

static uint64_t waited_ns(const struct wait *wait) {
  uint64_t now_ns = clock_ns(wait->clock);
  return now_ns > wait->start_ns ? now_ns - wait->start_ns : 0;
}

int wait_rest_ms(const struct wait *wait, int limit_ms) {
  if (limit_ms <= 0)
    return limit_ms;
  uint64_t waited_ms = waited_ns(wait) / NS_PER_MS;
  return waited_ms < (uint64_t)limit_ms ? limit_ms - (int)waited_ms : 0;
}

const struct timespec *wait_rest(const struct wait *wait, const struct timespec *limit,
                                 struct timespec *rest) {
  if (!limit)
    return NULL;
  struct timespec waited = clock_timespec(waited_ns(wait));
  *rest = (struct timespec){limit->tv_sec - waited.tv_sec, limit->tv_nsec - waited.tv_nsec};
  if (rest->tv_nsec < 0)
    *rest = (struct timespec){rest->tv_sec - 1, rest->tv_nsec + (long)NS_PER_SECOND};
  if (rest->tv_sec < 0)
    *rest = (struct timespec){0};
  return rest;
}

// Sanitizers stand in front of glibc's functions too.
static bool is_system_library(const char *path) {
  static const char *const names[] = {"libc.so",    "libpthread.so", "libaio.so",
                                      "libasan.so", "libtsan.so",    "libclang_rt."};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strncmp(basename(path), names[i], strlen(names[i])) == 0)
      return true;
  return false;
}

// The holder is the library that starts nearest below. Not by dladdr, which searches every symbol.
static bool is_system_function(const void *function) {
  const struct link_map *holder = NULL;
  for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
    if (library->l_addr <= (uintptr_t)function && (!holder || library->l_addr > holder->l_addr))
      holder = library;
  return holder && is_system_library(holder->l_name);
}

// The function is remembered, so its library must stay.
static void *find_in_plugins(const char *name, bool *is_foreign) {
  void *function = symbols_next(name);
  Dl_info holder;
  if (!function || !dladdr(function, &holder))
    return NULL;
  dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  *is_foreign = !is_system_library(holder.dli_fname);
  return function;
}

void *restart_find(const char *name, bool is_called, bool *is_foreign) {
  int saved_errno = errno;
  void *function = symbols_dlsym()(RTLD_NEXT, name);
  if (function) {
    *is_foreign = !is_system_function(function);
  } else {
    function = is_called ? find_in_plugins(name, is_foreign) : NULL;
    dlerror(); // the search's failures are not the program's
  }
  errno = saved_errno;
  return function;
}
