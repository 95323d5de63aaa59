#include "writer/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/compiler.h"
#include "core/settings.h"
#include "core/warn.h"
#include "glibc/status.h"

// close_range and its CLOSE_RANGE_UNSHARE, which older headers lack. The number is the same on every
// processor.
enum { SYSCALL_CLOSE_RANGE = 436, CLOSE_RANGE_AFTER_UNSHARING = 2 };

enum { MAX_NAME_ATTEMPTS = 10000, SMALLEST_SLOT = 4096, HIGH_DESCRIPTOR = 900 };

RESET_BY_FORK static int descriptor = -1;
RESET_BY_FORK static int folder = AT_FDCWD;
// The one of those two that file_hold opened, or -1.
RESET_BY_FORK static int held = -1;
RESET_BY_FORK static bool is_isolated, has_failed;
static struct stat identity;
RESET_BY_FORK static uint64_t file_length;
static char path[PATH_MAX + 128];

RESET_BY_FORK static struct slot {
  uint64_t offset;
  size_t capacity;
} slots[2];
RESET_BY_FORK static unsigned snapshot_count;

// Not by opendir, which calls malloc.
static void close_copied_descriptors(void) {
  int listing = open("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (listing < 0)
    return;
  _Alignas(struct dirent64) char entries[4096];
  for (long length = 0; (length = syscall(SYS_getdents64, listing, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < length; at += ((const struct dirent64 *)&entries[at])->d_reclen) {
      int number = (int)strtol(((const struct dirent64 *)&entries[at])->d_name, NULL, 10);
      if (number > STDERR_FILENO && number != listing && number != held)
        close(number);
    }
  }
  close(listing);
}

void file_isolate_descriptors(void) {
  int last_kept = held >= 0 ? held : STDERR_FILENO;
  is_isolated = syscall(SYSCALL_CLOSE_RANGE, last_kept + 1, ~0U, CLOSE_RANGE_AFTER_UNSHARING) == 0;
  if (is_isolated && last_kept > STDERR_FILENO + 1)
    syscall(SYSCALL_CLOSE_RANGE, STDERR_FILENO + 1, last_kept - 1, 0);
  if (!is_isolated && access("/proc/thread-self/fd", R_OK) == 0 && syscall(SYS_unshare, CLONE_FILES) == 0) {
    is_isolated = true;
    close_copied_descriptors();
  }
  // A copy would keep a pipe open after the program closed it. Standard error stays, for warnings, but not in
  // a forked child: that may become a daemon, and its parent gives the same warnings.
  if (is_isolated) {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
  }
  if (is_isolated && settings.forked_by)
    close(STDERR_FILENO);
}

bool file_has_own_descriptors(void) {
  return is_isolated;
}

static void fail(const char *reason) {
  has_failed = true;
  warn_once("can't write %s (%s); the program runs on, but is no longer recorded", path, reason);
}

// With shared descriptors, the number may by now belong to one of the program's files.
static bool descriptor_is_ours(void) {
  struct stat now;
  return is_isolated || (status_of_descriptor(descriptor, &now) == 0 && now.st_dev == identity.st_dev &&
                         now.st_ino == identity.st_ino);
}

static void write_at(uint64_t offset, const void *bytes, size_t length) {
  if (!has_failed && !descriptor_is_ours())
    fail("the program closed its descriptor");
  for (size_t done = 0; done < length && !has_failed;) {
    ssize_t written = pwrite(descriptor, (const char *)bytes + done, length - done, (off_t)(offset + done));
    if (written > 0)
      done += (size_t)written;
    else if (written == 0 || errno != EINTR)
      fail(strerror(errno));
  }
}

// Never opens an existing file: process ids repeat, in time and between containers.
static int create_new_file(void) {
  struct utsname system = {0};
  uname(&system);
  for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
    snprintf(path, sizeof path, "%s/%s.%d.%d.rlens", settings.directory, system.nodename, getpid(), attempt);
    int created = openat(folder, folder == AT_FDCWD ? path : basename(path),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (created >= 0 || errno != EEXIST)
      return created;
  }
  return -1;
}

static void append(const void *bytes, size_t length) {
  write_at(file_length, bytes, length);
  file_length += length;
}

static void open_file(void) {
  // Only now, so that the brief commands of a job script say nothing.
  settings_warn_of_refused();
  descriptor = create_new_file();
  if (descriptor < 0) {
    fail(strerror(errno));
    return;
  }
  // Out of the way of the program's low numbers, and of a standard error that it closed.
  int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, is_isolated ? STDERR_FILENO + 1 : HIGH_DESCRIPTOR);
  if (moved >= 0) {
    close(descriptor);
    descriptor = moved;
  }
  status_of_descriptor(descriptor, &identity);
  struct file_header header = {.version = FORMAT_VERSION};
  memcpy(header.magic, FORMAT_MAGIC, sizeof header.magic);
  append(&header, sizeof header);
}

static bool can_write(const struct buffer *chunks) {
  if (descriptor < 0 && !has_failed)
    open_file();
  if (chunks->failed && !has_failed)
    fail("out of memory");
  return !has_failed;
}

void file_append(struct buffer *chunks) {
  if (can_write(chunks))
    append(chunks->block.data, chunks->length);
  chunks->length = 0;
}

static void add_slot(struct slot *slot, size_t needed) {
  size_t capacity = SMALLEST_SLOT;
  while (capacity < needed)
    capacity *= 2;
  struct chunk_header header = {.length = (uint32_t)capacity, .kind = CHUNK_SLOT};
  header.checksum = chunk_checksum(&header, NULL, 0);
  append(&header, sizeof header);
  *slot = (struct slot){file_length, capacity};
  file_length += capacity - 1;
  append("", 1);
}

void file_write_snapshot(struct buffer *chunks, ticks_t now) {
  RESET_BY_FORK static struct buffer snapshot;
  struct slot *slot = &slots[snapshot_count++ % 2];
  size_t needed = sizeof(struct chunk_header) + chunks->length;
  if (can_write(chunks) && slot->capacity < needed)
    add_slot(slot, needed);

  // In place of a start time it has the file's length: it refers to facts up to there.
  size_t mark = chunk_begin(&snapshot);
  buffer_bytes(&snapshot, chunks->block.data, chunks->length);
  chunk_end(&snapshot, mark, CHUNK_SNAPSHOT, 0, file_length, now);
  if (can_write(&snapshot))
    write_at(slot->offset, snapshot.block.data, snapshot.length);
  snapshot.length = 0;
  chunks->length = 0;
}

// Asked only at the end: on a parallel file system each fstat costs the servers a request.
static bool was_deleted(void) {
  struct stat now;
  return identity.st_nlink > 0 && status_of_descriptor(descriptor, &now) == 0 && now.st_nlink == 0;
}

void file_close(void) {
  if (descriptor < 0 || !descriptor_is_ours())
    return;
  if (was_deleted())
    warn_once("%s was deleted while the program ran, so its recording is lost", path);
  if (close(descriptor) != 0 && !has_failed)
    fail(strerror(errno));
}

// Above the standard streams, which the writer closes, even if the program has left one of their numbers
// free.
static int open_above_streams(const char *name, int flags) {
  int opened = open(name, flags | O_CLOEXEC);
  if (opened < 0 || opened > STDERR_FILENO)
    return opened;
  int moved = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(opened);
  return moved;
}

void file_hold(void) {
  if (!is_isolated || has_failed)
    return;
  if (descriptor < 0) {
    held = open_above_streams(settings.directory, O_PATH | O_DIRECTORY);
    folder = held >= 0 ? held : AT_FDCWD;
    return;
  }
  descriptor = held = open_above_streams(path, O_WRONLY);
  if (held < 0)
    fail(strerror(errno));
}

void file_let_go(bool has_next_writer) {
  if (held >= 0 && (is_isolated || !has_next_writer))
    close(held);
  held = -1;
}
