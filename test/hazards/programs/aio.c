// Stands for libaio, whose functions return their error.
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int io_getevents(long context, long least, long most, void *events, void *limit) {
  int saved_errno = errno;
  int result = (int)syscall(SYS_io_getevents, context, least, most, events, limit);
  result = result < 0 ? -errno : result;
  errno = saved_errno;
  return result;
}
