#include "io/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/hash.h"
#include "core/map.h"
#include "core/memory.h"

// Past the first limit, new paths have * for each number, so that a series of files takes one id.
enum { MAX_EXACT_FILES = 1024, MAX_FILES = 2048 };

// Each size may be a request to a server that all ranks share.
enum { MAX_SIZES = 64 };
static const uint64_t sizes_limit_ns = 20 * NS_PER_MS;

struct file {
  const char *path;
  uint64_t read_offset, write_offset;
};

static struct file files[MAX_FILES];
static uint32_t file_count = FIRST_FILE;
static struct map ids; // by a path's hash and length
static struct arena paths;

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
  files[file_count].path = memcpy(copy, path, length);
  size_t mark = record_begin(facts, RECORD_FILE);
  buffer_number(facts, file_count);
  buffer_string(facts, path, length);
  record_end(facts, mark);
  return file_count++;
}

bool files_advance(uint32_t file, enum file_operation operation, uint64_t offset) {
  uint64_t *last = operation == FILE_READ ? &files[file].read_offset : &files[file].write_offset;
  bool is_further = offset > *last;
  *last = offset;
  return is_further;
}

void files_write_sizes(struct buffer *facts) {
  uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + sizes_limit_ns;
  for (uint32_t id = FIRST_FILE, asked = 0; id < file_count && asked < MAX_SIZES; id++) {
    if (files[id].path[0] != '/' || !(files[id].read_offset || files[id].write_offset))
      continue;
    if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
      return;
    asked++;
    // This node has just used the file, so a network file system may answer from its cache.
    struct statx status;
    if (statx(AT_FDCWD, files[id].path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE | STATX_SIZE,
              &status) == 0 &&
        S_ISREG(status.stx_mode))
      RECORD(facts, RECORD_FILE_SIZE, id, status.stx_size);
  }
}
