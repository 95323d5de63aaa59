#include "unwind/safe_read.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/compiler.h"

enum { SMALLEST_PAGE = 4096, KERNEL_SIGSET_SIZE = 8, INVALID_HOW = -1 };

// The kernel reads the signal set before it checks `how`, so the error tells whether the page can be read.
static bool page_is_readable(uintptr_t page) {
  return page && syscall(SYS_rt_sigprocmask, INVALID_HOW, page, NULL, KERNEL_SIGSET_SIZE) && errno != EFAULT;
}

// For sandboxes that forbid process_vm_readv. A page could go between the probe and the copy.
static bool probe_and_copy(void *copy, uintptr_t address, size_t length) {
  if (address + length < address)
    return false;
  for (uintptr_t page = address & ~(uintptr_t)(SMALLEST_PAGE - 1); page < address + length;
       page += SMALLEST_PAGE)
    if (!page_is_readable(page))
      return false;
  memcpy(copy, (const void *)address, length);
  return true;
}

static bool is_forbidden;

// The bytes copied, or -1 if the call is forbidden.
static ssize_t copy_by_kernel(const struct iovec *copies, const struct iovec *originals, size_t count) {
  if (LOAD(is_forbidden))
    return -1;
  // By thread id: the process id no longer reaches the memory once the main thread has exited.
  ssize_t copied = process_vm_readv((pid_t)syscall(SYS_gettid), copies, count, originals, count, 0);
  if (copied >= 0 || (errno != ENOSYS && errno != EPERM))
    return copied < 0 ? 0 : copied;
  STORE(is_forbidden, true);
  return -1;
}

bool safe_read(void *copy, uintptr_t address, size_t length) {
  ssize_t copied = copy_by_kernel(&(struct iovec){copy, length}, &(struct iovec){(void *)address, length}, 1);
  return copied < 0 ? probe_and_copy(copy, address, length) : copied == (ssize_t)length;
}

size_t safe_read_each(const struct iovec *copies, const struct iovec *originals, size_t count) {
  ssize_t copied = count ? copy_by_kernel(copies, originals, count) : 0;
  size_t whole = 0;
  for (; whole < count && copied >= (ssize_t)copies[whole].iov_len; whole++)
    copied -= (ssize_t)copies[whole].iov_len;
  return whole;
}
