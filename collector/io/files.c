#include "io/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/compiler.h"
#include "core/hash.h"
#include "core/map.h"
#include "core/memory.h"

// Past the first limit, new paths have * for each number, so that a series of files takes one id.
enum { MAX_EXACT_FILES = 1024, MAX_FILES = 2048 };

// A name that no file has may be any text, such as an argument that the program tried as a path. It is kept
// only if samples find it so often that the program must be waiting for that file.
enum { MIN_FAILURES = 3, MAX_FAILED_NAMES = 4096 };

// A size that is not in the kernel's cache is a request to a server that all ranks share, and that may have
// stopped answering. So few are asked for, and only of files that have just been used.
enum { MAX_UNCACHED_SIZES = 16 };
static const uint64_t recent_use_ns = NS_PER_SECOND;
static const uint64_t sizes_limit_ns = 20 * NS_PER_MS;

// From Linux 5.12, and the same on every processor. Older headers lack them.
enum { OPENAT2 = 437, ONLY_CACHED = 0x20 };

struct file {
  const char *path;
  uint64_t read_offset, write_offset;
  uint64_t used_ns; // when a read or write was last seen to end
};

static struct file files[MAX_FILES];
RESET_BY_FORK static uint32_t file_count = FIRST_FILE;
RESET_BY_FORK static struct map ids; // by a path's hash and length
RESET_BY_FORK static struct arena paths;

static uint64_t hash_of(const char *path, size_t length) {
  uint64_t hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = hash_mix(hash, (uint8_t)path[i]);
  return hash;
}

static bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Returns the new length.
static size_t replace_numbers(char *path, size_t length) {
  size_t kept = 0;
  for (size_t i = 0; i < length; i++) {
    if (!is_digit(path[i]))
      path[kept++] = path[i];
    else if (i + 1 == length || !is_digit(path[i + 1]))
      path[kept++] = '*';
  }
  return kept;
}

uint32_t files_find(struct buffer *facts, char *path, size_t length) {
  if (!length)
    return FILE_UNKNOWN;
  uint32_t id = (uint32_t)map_get(&ids, hash_of(path, length), length);
  if (!id && file_count >= MAX_EXACT_FILES) {
    length = replace_numbers(path, length);
    id = (uint32_t)map_get(&ids, hash_of(path, length), length);
  }
  if (id)
    return id;

  char *copy = file_count < MAX_FILES ? arena_allocate(&paths, length + 1) : NULL;
  if (!copy || !map_put(&ids, hash_of(path, length), length, file_count))
    return FILE_BEYOND_LIMIT;
  files[file_count] = (struct file){.path = memcpy(copy, path, length)};
  size_t mark = record_begin(facts, RECORD_FILE);
  buffer_number(facts, file_count);
  buffer_string(facts, path, length);
  record_end(facts, mark);
  return file_count++;
}

uint32_t files_find_missing(struct buffer *facts, char *path, size_t length) {
  RESET_BY_FORK static struct map failures;
  uint64_t hash = hash_of(path, length);
  uint64_t count = map_get(&failures, hash, length) + 1;
  if (count >= MIN_FAILURES || map_get(&ids, hash, length))
    return files_find(facts, path, length);
  if (failures.count >= MAX_FAILED_NAMES)
    map_free(&failures);
  map_put(&failures, hash, length, count);
  return FILE_UNKNOWN;
}

bool files_advance(uint32_t file, enum file_operation operation, uint64_t offset) {
  uint64_t *last = operation == FILE_READ ? &files[file].read_offset : &files[file].write_offset;
  bool is_further = offset > *last;
  *last = offset;
  if (files[file].path)
    files[file].used_ns = clock_ns(CLOCK_MONOTONIC);
  return is_further;
}

static bool read_size(int folder, const char *path, uint64_t *size) {
  struct statx status;
  int flags = AT_EMPTY_PATH | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT;
  if (statx(folder, path, flags, STATX_TYPE | STATX_SIZE, &status) != 0 || !S_ISREG(status.stx_mode))
    return false;
  *size = status.stx_size;
  return true;
}

// Fails where it would have to ask a disk or a server. O_PATH does not open the file itself, so closing it
// drops none of the program's locks.
static bool read_cached_size(const char *path, uint64_t *size) {
  struct {
    uint64_t flags, mode, resolve;
  } how = {.flags = O_PATH | O_CLOEXEC, .resolve = ONLY_CACHED};
  int descriptor = (int)syscall(OPENAT2, AT_FDCWD, path, &how, sizeof how);
  if (descriptor < 0)
    return false;
  bool is_read = read_size(descriptor, "", size);
  close(descriptor);
  return is_read;
}

void files_write_sizes(struct buffer *facts) {
  uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
  unsigned uncached = 0;
  for (uint32_t id = FIRST_FILE; id < file_count && clock_ns(CLOCK_MONOTONIC) < start_ns + sizes_limit_ns;
       id++) {
    const struct file *file = &files[id];
    if (!file->used_ns)
      continue;
    uint64_t size = 0;
    bool is_recent = file->used_ns + recent_use_ns > start_ns;
    if (read_cached_size(file->path, &size) ||
        (is_recent && uncached++ < MAX_UNCACHED_SIZES && read_size(AT_FDCWD, file->path, &size)))
      RECORD(facts, RECORD_FILE_SIZE, id, size);
  }
}
