#include "core/warn.h"
#include "glibc/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "core/compiler.h"

static bool has_started;
static struct stat first_stream;

void warn_start(void) {
  status_of_descriptor(STDERR_FILENO, &first_stream);
  has_started = true;
}

// The program may have closed standard error, and opened a file of its own under that number.
static bool is_still_standard_error(void) {
  struct stat now;
  return !has_started || (status_of_descriptor(STDERR_FILENO, &now) == 0 &&
                          now.st_dev == first_stream.st_dev && now.st_ino == first_stream.st_ino);
}

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments) {
  int saved_errno = errno;
  char message[1024];
  vsnprintf(message, sizeof message, format, arguments);

  char line[sizeof message + 16];
  int length = snprintf(line, sizeof line, "ranklens: %s\n", message);
  ssize_t written = is_still_standard_error() ? write(STDERR_FILENO, line, (size_t)length) : 0;
  (void)written;
  errno = saved_errno;
}

void warn_once(const char *format, ...) {
  static int warned;
  va_list arguments;
  va_start(arguments, format);
  if (COMPARE_AND_SWAP(warned, 0, 1))
    print_line(format, arguments);
  va_end(arguments);
}

void warn_always(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
}
