#include "unwind/modules.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "core/compiler.h"
#include "core/hash.h"
#include "loader/permanent.h"
#include "unwind/safe_read.h"
#include "writer/format.h"

enum {
  FINGERPRINT_SIZE = 512,
  PATH_POOL_SIZE = 1024 * 1024,
  PATH_PIECE = 64, // divides the page size, so a piece is all readable or not at all
  MAX_LOADED_LIBRARIES = 65536,
  MISS_SLOTS = 1024,
  MISS_GRANULE_BITS = 6,
};

static struct module modules[MAX_MODULES];
static size_t claimed_count, permanent_count;
static char path_pool[PATH_POOL_SIZE];
static size_t path_pool_used;

// Without this, every sample in generated code would walk the loader's whole list.
static uintptr_t recent_misses[MISS_SLOTS];

static bool take_fingerprint(struct range range, uint64_t *fingerprint) {
  uint64_t words[FINGERPRINT_SIZE / sizeof(uint64_t)];
  size_t length = range.end - range.start;
  size_t word_count = (length + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  memset(words, 0, word_count * sizeof(uint64_t));
  if (!safe_read(words, range.start, length))
    return false;
  *fingerprint = 0;
  for (size_t i = 0; i < word_count; i++)
    *fingerprint = hash_mix(*fingerprint, words[i]);
  return true;
}

bool modules_is_loaded(const struct module *module) {
  uint64_t fingerprint = 0;
  return module->is_permanent ||
         (take_fingerprint(module->fingerprinted, &fingerprint) && fingerprint == module->fingerprint);
}

static uintptr_t align_up(uintptr_t value, uintptr_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

static void find_build_id(struct module *module, struct range notes, uintptr_t alignment) {
  struct {
    ElfW(Nhdr) header;
    char name[4];
  } note;
  uintptr_t at = notes.start;
  while (at + sizeof note <= notes.end && safe_read(&note, at, sizeof note)) {
    uintptr_t content = align_up(at + sizeof note.header + note.header.n_namesz, alignment);
    size_t length = note.header.n_descsz;
    bool is_build_id = note.header.n_type == NT_GNU_BUILD_ID && memcmp(note.name, "GNU", 4) == 0;
    if (is_build_id && length > 0 && length <= MAX_BUILD_ID && safe_read(module->build_id, content, length)) {
      module->build_id_length = (uint8_t)length;
      module->fingerprinted = (struct range){content, content + length};
    }
    at = align_up(content + length, alignment);
  }
}

static bool read_segments(struct module *module, uintptr_t headers, size_t header_count) {
  size_t readable_count = 0;
  for (size_t i = 0; i < header_count; i++) {
    ElfW(Phdr) header;
    if (!safe_read(&header, headers + i * sizeof header, sizeof header))
      return false;
    struct range range = {module->bias + header.p_vaddr, module->bias + header.p_vaddr + header.p_memsz};
    if (header.p_type == PT_GNU_EH_FRAME)
      module->eh_frame_header = range.start;
    if (header.p_type == PT_DYNAMIC)
      module->dynamic = range.start;
    if (header.p_type == PT_NOTE)
      find_build_id(module, range, header.p_align == 8 ? 8 : 4);
    if (header.p_type == PT_LOAD && (header.p_flags & PF_R) && readable_count < MAX_SEGMENTS)
      module->readable[readable_count++] = range;
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
      module->code = (struct range){module->code.end ? module->code.start : range.start, range.end};
  }
  if (!module->build_id_length)
    module->fingerprinted = (struct range){headers, headers + FINGERPRINT_SIZE};
  return take_fingerprint(module->fingerprinted, &module->fingerprint);
}

static size_t text_length(uintptr_t text) {
  char piece[PATH_PIECE];
  size_t length = 0;
  while (length < PATH_MAX) {
    size_t piece_length = PATH_PIECE - (text + length) % PATH_PIECE;
    if (!safe_read(piece, text + length, piece_length))
      break;
    size_t found = strnlen(piece, piece_length);
    length += found;
    if (found < piece_length)
      break;
  }
  return length;
}

static const char *keep_path(uintptr_t path) {
  size_t length = text_length(path);
  size_t start = FETCH_ADD(path_pool_used, length + 1);
  return start + length < PATH_POOL_SIZE && safe_read(path_pool + start, path, length) ? path_pool + start
                                                                                       : "";
}

// Two threads may add the same module at once. Readers merge modules by identity, so that is harmless.
static const struct module *add(const struct module *description, uintptr_t path) {
  size_t index = FETCH_ADD(claimed_count, 1);
  if (index >= MAX_MODULES)
    return NULL;
  struct module *module = &modules[index];
  *module = *description;
  module->id = (uint16_t)(MODULE_FIRST_FILE + index);
  module->path = keep_path(path);
  STORE(module->ready, true);
  return module;
}

// The loaded library that starts closest below `address`; l_addr is 0 when there is none.
static struct link_map nearest_library(uintptr_t address, bool *is_permanent) {
  struct link_map nearest = {0};
  struct link_map library = {.l_next = _r_debug.r_map};
  for (size_t i = 0; i < MAX_LOADED_LIBRARIES && library.l_next; i++) {
    if (!safe_read(&library, (uintptr_t)library.l_next, sizeof library))
      break;
    if (library.l_addr <= address && library.l_addr > nearest.l_addr) {
      nearest = library;
      *is_permanent = i < permanent_count;
    }
  }
  return nearest;
}

bool modules_find_loaded(const char *const *prefixes, char *path) {
  struct link_map library = {.l_next = _r_debug.r_map};
  for (size_t i = 0; i < MAX_LOADED_LIBRARIES && library.l_next; i++) {
    if (!safe_read(&library, (uintptr_t)library.l_next, sizeof library))
      break;
    size_t length = text_length((uintptr_t)library.l_name);
    if (length >= PATH_MAX || !safe_read(path, (uintptr_t)library.l_name, length))
      continue;
    path[length] = '\0';
    for (const char *const *prefix = prefixes; *prefix; prefix++)
      if (strncmp(basename(path), *prefix, strlen(*prefix)) == 0)
        return true;
  }
  path[0] = '\0';
  return false;
}

static const struct module *discover(uintptr_t address) {
  bool is_permanent = false;
  struct link_map library = nearest_library(address, &is_permanent);
  ElfW(Ehdr) header;
  if (!safe_read(&header, library.l_addr, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return NULL;
  struct module module = {.bias = library.l_addr, .is_permanent = is_permanent};
  if (!read_segments(&module, library.l_addr + header.e_phoff, header.e_phnum) ||
      !range_holds(module.code, address))
    return NULL;
  return add(&module, (uintptr_t)library.l_name);
}

static int add_main_program(struct dl_phdr_info *program, size_t size, void *unused) {
  (void)size;
  (void)unused;
  char path[PATH_MAX] = "";
  ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
  permanent_count = permanent_object_count();
  struct module module = {.bias = program->dlpi_addr, .is_permanent = true};
  read_segments(&module, (uintptr_t)program->dlpi_phdr, program->dlpi_phnum);
  add(&module, length > 0 ? (uintptr_t)path : (uintptr_t)program->dlpi_name);
  return 1;
}

void modules_start(void) {
  dl_iterate_phdr(add_main_program, NULL);
}

const struct module *modules_find(uintptr_t address) {
  for (size_t i = modules_count(); i-- > 0;) {
    const struct module *module = modules_at(i);
    if (module && range_holds(module->code, address) && modules_is_loaded(module))
      return module;
  }
  uintptr_t granule = (address >> MISS_GRANULE_BITS) + 1;
  if (LOAD(recent_misses[granule % MISS_SLOTS]) == granule)
    return NULL;
  const struct module *module = discover(address);
  if (!module)
    STORE(recent_misses[granule % MISS_SLOTS], granule);
  return module;
}

size_t modules_count(void) {
  size_t count = LOAD(claimed_count);
  return count < MAX_MODULES ? count : MAX_MODULES;
}

struct module *modules_at(size_t index) {
  return LOAD(modules[index].ready) ? &modules[index] : NULL;
}

void modules_retry_misses(void) {
  for (size_t i = 0; i < MISS_SLOTS; i++)
    STORE(recent_misses[i], 0);
}
