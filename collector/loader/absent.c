#include "loader/absent.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/compiler.h"
#include "core/memory.h"
#include "core/symbols.h"
#include "loader/dynamic.h"
#include "unwind/modules.h"

struct reference {
  uintptr_t *place;
  const char *name;
};

struct search {
  struct range own_code;
  struct growable found;
  size_t count;
};

struct protection_query {
  uintptr_t address;
  int protection;
};

static struct range segment_range(const struct dl_phdr_info *object, const ElfW(Phdr) * segment) {
  uintptr_t start = object->dlpi_addr + segment->p_vaddr;
  return (struct range){start, start + segment->p_memsz};
}

static int find_protection(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct protection_query *query = data;
  bool is_sealed = false;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
       segment++) {
    struct range range = segment_range(object, segment);
    if (segment->p_type == PT_GNU_RELRO) { // the loader seals whole pages only
      range.end &= ~((uintptr_t)getpagesize() - 1);
      is_sealed = range_holds(range, query->address);
    } else if (segment->p_type == PT_LOAD && range_holds(range, query->address)) {
      query->protection =
          PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
  }
  if (is_sealed)
    query->protection = PROT_READ;
  return query->protection;
}

static void clear_word(uintptr_t *place) {
  struct protection_query query = {.address = (uintptr_t)place};
  size_t page_size = (size_t)getpagesize();
  void *page = (void *)(query.address & ~(page_size - 1));
  if (dl_iterate_phdr(find_protection, &query) &&
      mprotect(page, page_size, query.protection | PROT_WRITE) == 0) {
    *place = 0;
    mprotect(page, page_size, query.protection);
  }
}

static void search_relocations(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic,
                               struct search *search) {
  const ElfW(Rela) *relocations = dynamic_address(dynamic, DT_RELA, object->dlpi_addr);
  const ElfW(Sym) *symbols = dynamic_address(dynamic, DT_SYMTAB, object->dlpi_addr);
  const char *names = dynamic_address(dynamic, DT_STRTAB, object->dlpi_addr);
  size_t count = dynamic_value(dynamic, DT_RELASZ) / sizeof *relocations;

  // The first DT_RELACOUNT have no symbol.
  for (size_t i = dynamic_value(dynamic, DT_RELACOUNT); i < count; i++) {
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    uintptr_t *place = (uintptr_t *)(object->dlpi_addr + relocations[i].r_offset);
    if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
        !range_holds(search->own_code, *place))
      continue;
    struct reference *found = growable_reserve(&search->found, (search->count + 1) * sizeof *found);
    if (found)
      found[search->count++] = (struct reference){place, names + symbol->st_name};
  }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *search) {
  (void)size;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_DYNAMIC)
      search_relocations(object, (const void *)segment_range(object, segment).start, search);
  return 0;
}

// Set by the linker: the start of this library, and the end of its code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

void absent_clear_references(bool (*is_absent)(const char *name)) {
  int saved_errno = errno;
  struct search search = {.own_code = {(uintptr_t)__ehdr_start, (uintptr_t)__etext}};
  // Names are looked up afterwards, as dlsym inside dl_iterate_phdr takes the loader's locks in the wrong
  // order.
  dl_iterate_phdr(search_object, &search);
  const struct reference *found = search.found.data;
  for (size_t i = 0; i < search.count; i++)
    if (is_absent(found[i].name))
      clear_word(found[i].place);
  growable_free(&search.found);
  errno = saved_errno;
}

// The loader passes over a symbol whose value is 0.
void absent_hide(const void *function) {
  int saved_errno = errno;
  Dl_info holder;
  ElfW(Sym) *symbol = NULL;
  if (dladdr1(function, &holder, (void **)&symbol, RTLD_DL_SYMENT) && symbol && holder.dli_saddr == function)
    clear_word(&symbol->st_value);
  errno = saved_errno;
}

// Not strncmp: a sanitizer stands in front of that, and calls dlsym before its own one works.
static bool starts_with(const char *text, const char *prefix) {
  for (; *prefix; text++, prefix++)
    if (*text != *prefix)
      return false;
  return true;
}

bool absent_may_be_wrapped(const char *name) {
  static const char *const wrapped_prefixes[] = {"MPI_",         "PMPI_",        "GOMP_",  "omp_",
                                                 "GOACC_",       "acc_",         "__tgt_", "io_getevents",
                                                 "epoll_pwait2", "sem_clockwait"};
  if (starts_with(name, "acc_register_library")) // no wrapper: runtimes look for it in the collector
    return false;
  for (size_t i = 0; i < COUNT_OF(wrapped_prefixes); i++)
    if (starts_with(name, wrapped_prefixes[i]))
      return true;
  return false;
}

static bool is_absent_at_start(const char *name) {
  if (!absent_may_be_wrapped(name))
    return false;
  bool is_absent = !symbols_dlsym()(RTLD_NEXT, name);
  dlerror();
  return is_absent;
}

// Whether or not the process is recorded, since the wrappers are there either way.
__attribute__((constructor)) static void clear_references_at_start(void) {
  absent_clear_references(is_absent_at_start);
}
