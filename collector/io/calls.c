#include "io/calls.h"

#include <string.h>
#include <sys/syscall.h>

#include "core/compiler.h"
#include "loader/dynamic.h"

// Calls that newer processors have only in their *at form.
#ifdef SYS_open
#define OLD(name) SYS_##name
#else
#define OLD(name) NO_NUMBER
#endif

// From glibc 2.41, a call that can be cancelled is made by shared helpers, up to three frames further in.
enum { NO_NUMBER = -2, MAX_HELPER_FRAMES = 3, MAX_NAMES = 4, MAX_FUNCTIONS = 256 };

static const struct {
  long number;
  struct file_call call;
  const char *functions[MAX_NAMES]; // aliases share an address, so one name of each is enough
} known_calls[] = {
    {SYS_read, {.operation = FILE_READ}, {"read", "__read_nocancel"}},
    {SYS_pread64, {FILE_READ, .takes_offset = true}, {"pread64", "__pread64_nocancel"}},
    {SYS_readv, {FILE_READ, .takes_vector = true}, {"readv"}},
    {SYS_preadv, {FILE_READ, .takes_offset = true, .takes_vector = true}, {"preadv64"}},
    {SYS_preadv2, {FILE_READ, .takes_offset = true, .takes_vector = true}, {"preadv64v2"}},
    {SYS_write, {.operation = FILE_WRITE}, {"write", "__write_nocancel"}},
    {SYS_pwrite64, {FILE_WRITE, .takes_offset = true}, {"pwrite64"}},
    {SYS_writev, {FILE_WRITE, .takes_vector = true}, {"writev"}},
    {SYS_pwritev, {FILE_WRITE, .takes_offset = true, .takes_vector = true}, {"pwritev64"}},
    {SYS_pwritev2, {FILE_WRITE, .takes_offset = true, .takes_vector = true}, {"pwritev64v2"}},
    {SYS_openat,
     {FILE_OPEN, .takes_path = true},
     {"open64", "openat64", "__open64_nocancel", "__open_nocancel"}},
    {OLD(open), {FILE_OPEN, .takes_path = true}, {NULL}},
    {OLD(creat), {FILE_OPEN, .takes_path = true}, {"creat64"}},
    {SYS_close, {.operation = FILE_CLOSE}, {"close", "__close_nocancel"}},
    {SYS_lseek, {.operation = FILE_SEEK}, {"lseek64"}},
    {SYS_fstat, {.operation = FILE_STAT}, {"fstat64", "__fxstat64"}},
    {SYS_newfstatat, {FILE_STAT, .takes_path = true}, {"fstatat64", "__fxstatat64"}},
    {SYS_statx, {FILE_STAT, .takes_path = true}, {"statx"}},
    {OLD(stat), {FILE_STAT, .takes_path = true}, {"stat64", "__xstat64"}},
    {OLD(lstat), {FILE_STAT, .takes_path = true}, {"lstat64", "__lxstat64"}},
    {OLD(access), {FILE_STAT, .takes_path = true}, {"access"}},
    {SYS_faccessat, {FILE_STAT, .takes_path = true}, {"faccessat"}},
    {SYS_fsync, {.operation = FILE_SYNC}, {"fsync"}},
    {SYS_fdatasync, {.operation = FILE_SYNC}, {"fdatasync"}},
    {SYS_syncfs, {.operation = FILE_SYNC}, {"syncfs"}},
    {SYS_sync_file_range, {.operation = FILE_SYNC}, {"sync_file_range"}},
    {OLD(mkdir), {FILE_OTHER, .takes_path = true}, {"mkdir"}},
    {OLD(rmdir), {FILE_OTHER, .takes_path = true}, {"rmdir"}},
    {OLD(rename), {FILE_OTHER, .takes_path = true}, {"rename"}},
    {OLD(unlink), {FILE_OTHER, .takes_path = true}, {"unlink"}},
    {SYS_mkdirat, {FILE_OTHER, .takes_path = true}, {"mkdirat"}},
    {SYS_renameat, {FILE_OTHER, .takes_path = true}, {"renameat"}},
    {SYS_unlinkat, {FILE_OTHER, .takes_path = true}, {"unlinkat"}},
    {SYS_truncate, {FILE_OTHER, .takes_path = true}, {"truncate64"}},
    {SYS_ftruncate, {.operation = FILE_OTHER}, {"ftruncate64"}},
    {SYS_fallocate, {.operation = FILE_OTHER}, {"fallocate64", "posix_fallocate64", "posix_fallocate"}},
    {SYS_getdents64, {.operation = FILE_OTHER}, {"getdents64"}},
    {SYS_flock, {.operation = FILE_OTHER}, {"flock"}},
    {SYS_fcntl, {.operation = FILE_OTHER}, {"fcntl64"}},
};

static struct {
  struct range code;
  struct file_call call;
} functions[MAX_FUNCTIONS];
static size_t function_count;

// By the library's own GNU hash table. dlsym would find a wrapper in front of it, and gives no size.
static void add_function(const struct link_map *library, const char *name, struct file_call call) {
  const uint32_t *table = dynamic_address(library->l_ld, DT_GNU_HASH, library->l_addr);
  const ElfW(Sym) *symbols = dynamic_address(library->l_ld, DT_SYMTAB, library->l_addr);
  const char *names = dynamic_address(library->l_ld, DT_STRTAB, library->l_addr);
  uint32_t bucket_count = table[0];
  uint32_t first_symbol = table[1];
  const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)&table[4] + table[2]);
  const uint32_t *chains = buckets + bucket_count;
  uint32_t hash = 5381;
  for (const char *letter = name; *letter; letter++)
    hash = hash * 33 + (uint8_t)*letter;

  bool is_last = false;
  for (uint32_t i = buckets[hash % bucket_count]; i >= first_symbol && !is_last; i++) {
    is_last = chains[i - first_symbol] & 1;
    if (function_count < MAX_FUNCTIONS && strcmp(names + symbols[i].st_name, name) == 0) {
      uintptr_t start = library->l_addr + symbols[i].st_value;
      functions[function_count].code = (struct range){start, start + symbols[i].st_size};
      functions[function_count++].call = call;
    }
  }
}

// Before glibc 2.34, libpthread has its own copies of the calls that can be cancelled.
static bool is_c_library(const struct link_map *library) {
  const char *name = basename(library->l_name);
  return (strcmp(name, "libc.so.6") == 0 || strcmp(name, "libpthread.so.0") == 0) &&
         dynamic_value(library->l_ld, DT_GNU_HASH);
}

void file_calls_start(void) {
  for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
    if (!is_c_library(library))
      continue;
    for (size_t i = 0; i < COUNT_OF(known_calls); i++)
      for (size_t j = 0; j < MAX_NAMES && known_calls[i].functions[j]; j++)
        add_function(library, known_calls[i].functions[j], known_calls[i].call);
  }
}

struct file_call file_call_by_number(long number) {
  for (size_t i = 0; i < COUNT_OF(known_calls); i++)
    if (known_calls[i].number == number)
      return known_calls[i].call;
  return (struct file_call){.operation = FILE_NONE};
}

struct file_call file_call_by_stack(const ucontext_t *context, struct stack_bounds stack) {
  struct walk walk;
  unwind_from_context(&walk, context, stack);
  const struct module *library = walk.module;
  for (int depth = 0; library && walk.module == library; depth++) {
    for (size_t i = 0; i < function_count; i++)
      if (range_holds(functions[i].code, walk.address))
        return functions[i].call;
    if (depth == MAX_HELPER_FRAMES || unwind_step(&walk) != STEP_MOVED)
      break;
  }
  return (struct file_call){.operation = FILE_NONE};
}
