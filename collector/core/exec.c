// Stands in front of exec, which ends the process's recording without running its exit handlers. glibc's
// forms call each other directly, so each is wrapped.
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

#include "core/process.h"
#include "core/symbols.h"
#include "signals/masks.h"

static __typeof__(&execve) next_execve;
static __typeof__(&execvpe) next_execvpe;
static __typeof__(&fexecve) next_fexecve;

// Beforehand, since dlsym is not safe in the child of a threaded program.
__attribute__((constructor)) static void find_next(void) {
  if (next_fexecve)
    return;
  next_execve = NEXT(execve);
  next_execvpe = NEXT(execvpe);
  next_fexecve = NEXT(fexecve);
}

// Returns whether it blocked the sampling signal, which the next program is to find as this one set it.
static bool prepare(void) {
  int saved_errno = errno;
  find_next();
  process_before_exec();
  bool has_blocked = masks_block_as_program_did();
  errno = saved_errno;
  return has_blocked;
}

static int go_on(int result, bool has_blocked) {
  int saved_errno = errno;
  if (has_blocked)
    masks_unblock_sampling();
  process_after_failed_exec();
  errno = saved_errno;
  return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[]) {
  bool has_blocked = prepare();
  return go_on(next_execve(path, arguments, environment), has_blocked);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[]) {
  bool has_blocked = prepare();
  return go_on(next_execvpe(name, arguments, environment), has_blocked);
}

EXPORTED int fexecve(int descriptor, char *const arguments[], char *const environment[]) {
  bool has_blocked = prepare();
  return go_on(next_fexecve(descriptor, arguments, environment), has_blocked);
}

EXPORTED int execv(const char *path, char *const arguments[]) {
  return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *name, char *const arguments[]) {
  return execvpe(name, arguments, environ);
}

// The forms that list their arguments. With `has_environment`, that follows the null one.
static int exec_list(__typeof__(&execve) exec, const char *path, const char *first, va_list rest,
                     bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char *argument = first; argument; argument = va_arg(counted, char *))
    count++;
  va_end(counted);

  char *arguments[count + 1];
  arguments[0] = (char *)first;
  for (size_t i = 1; i <= count; i++)
    arguments[i] = va_arg(rest, char *);
  return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define LISTING_FORM(name, exec, has_environment)                                                            \
  EXPORTED int name(const char *path, const char *first, ...) {                                              \
    va_list rest;                                                                                            \
    va_start(rest, first);                                                                                   \
    int result = exec_list(exec, path, first, rest, has_environment);                                        \
    va_end(rest);                                                                                            \
    return result;                                                                                           \
  }

LISTING_FORM(execl, execve, false)
LISTING_FORM(execle, execve, true)
LISTING_FORM(execlp, execvpe, false)
