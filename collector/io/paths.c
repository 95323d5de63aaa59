#include "io/paths.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/compiler.h"
#include "unwind/safe_read.h"

// No memory is mapped so low, so a smaller argument is a descriptor.
enum { LOWEST_ADDRESS = 65536, SMALLEST_PAGE = 4096 };

static char *append_number(char *end, unsigned number) {
  char digits[10];
  size_t count = 0;
  do
    digits[count++] = (char)('0' + number % 10);
  while (number /= 10);
  while (count)
    *end++ = digits[--count];
  *end = '\0';
  return end;
}

// Through the thread, as the writer thread has other descriptors. AT_FDCWD stands for the working folder.
static size_t read_link(pid_t tid, int descriptor, char *path) {
  char link[48];
  char *end = append_number(stpcpy(link, "/proc/self/task/"), (unsigned)tid);
  if (descriptor == AT_FDCWD)
    stpcpy(end, "/cwd");
  else
    append_number(stpcpy(end, "/fd/"), (unsigned)descriptor);
  ssize_t result = readlink(link, path, MAX_FILE_PATH - 1);
  size_t length = result > 0 ? (size_t)result : 0;
  path[length] = '\0';
  return length;
}

static bool is_terminal(const char *path) {
  return strncmp(path, "/dev/pts/", strlen("/dev/pts/")) == 0 ||
         strncmp(path, "/dev/tty", strlen("/dev/tty")) == 0;
}

size_t path_of_descriptor(pid_t tid, int descriptor, char *path) {
  static const char *const standard_names[] = {"stdin", "stdout", "stderr"};
  static const char deleted[] = " (deleted)";
  if (descriptor < 0)
    return 0;
  size_t length = read_link(tid, descriptor, path);
  if (!length)
    return 0;
  if (path[0] == '/' && !is_terminal(path)) {
    size_t suffix = strlen(deleted);
    return length > suffix && strcmp(path + length - suffix, deleted) == 0 ? length - suffix : length;
  }
  if ((size_t)descriptor < COUNT_OF(standard_names))
    return (size_t)(stpcpy(path, standard_names[descriptor]) - path);
  // The others read like "pipe:[1234]".
  return path[0] == '/' ? (size_t)(stpcpy(path, "terminal") - path) : strcspn(path, ":");
}

// Page by page, since the text may end just before memory that is not mapped. False if it can't be read.
static bool read_text(char *text, uintptr_t address, size_t capacity) {
  for (size_t done = 0; done < capacity - 1;) {
    size_t in_page = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
    size_t length = in_page < capacity - 1 - done ? in_page : capacity - 1 - done;
    if (!safe_read(text + done, address + done, length))
      return false;
    if (memchr(text + done, '\0', length))
      return true;
    done += length;
  }
  text[capacity - 1] = '\0';
  return true;
}

static size_t path_in_folder(pid_t tid, int folder, uintptr_t name_address, char *path) {
  char first = '\0';
  if (!safe_read(&first, name_address, 1) || !first) // fstat is fstatat with an empty name
    return path_of_descriptor(tid, folder, path);
  size_t length = first == '/' ? 0 : read_link(tid, folder, path);
  if (first != '/' && (!length || length >= MAX_FILE_PATH - 2))
    return length;
  if (length > 1)
    path[length++] = '/';
  return read_text(path + length, name_address, MAX_FILE_PATH - length) ? strlen(path) : 0;
}

size_t path_of_call(pid_t tid, struct file_call call, const uintptr_t *arguments, char *path) {
  int descriptor = (int)arguments[0];
  if (!call.takes_path)
    return path_of_descriptor(tid, descriptor, path);
  if (descriptor == AT_FDCWD || arguments[0] < LOWEST_ADDRESS)
    return path_in_folder(tid, descriptor, arguments[1], path);
  return path_in_folder(tid, AT_FDCWD, arguments[0], path);
}
