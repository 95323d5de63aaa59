#include "python/interpreter.h"

#include <string.h>

#include "loader/lookup.h"
#include "unwind/safe_read.h"

uint8_t interpreter_verdicts[MODULE_FIRST_FILE + MAX_MODULES];

static struct interpreter interpreters[MAX_INTERPRETERS];
static size_t claimed_count;
static const struct interpreter *newest;

// The start of _Py_DebugOffsets, which is the same in every version that has it.
struct published_header {
  char cookie[8];
  uint64_t version, is_free_threaded;
};

enum { FIRST_MINOR_WITH_PUBLISHED_OFFSETS = 13 };

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool interpreter_is_program_name(const char *name) {
  const char *const stems[] = {"python", "pypy", "platform-python"};
  for (size_t i = 0; i < COUNT_OF(stems); i++) {
    if (!starts_with(name, stems[i]))
      continue;
    const char *rest = name + strlen(stems[i]);
    rest += strspn(rest, "0123456789.");
    rest += strspn(rest, "dmt"); // the letters of debug, pymalloc and free-threaded builds
    return !*rest || strcmp(rest, "-dbg") == 0;
  }
  return false;
}

// A program that embeds libpython may hold its own copy of a variable, and then that copy is the live one.
static uintptr_t find_variable(const struct link_map *object, const char *name) {
  void *copy = lookup_in(_r_debug.r_map, name);
  return (uintptr_t)(copy ? copy : lookup_in(object, name));
}

// Py_Version came with 3.11. The two versions before it are told by a function that each added.
static unsigned find_minor(const struct link_map *object) {
  uint64_t version = 0;
  if (safe_read(&version, (uintptr_t)lookup_in(object, "Py_Version"), sizeof version))
    return version >> 24 == 3 ? (version >> 16) & 0xff : 0;
  if (lookup_in(object, "Py_NewRef"))
    return 10;
  return lookup_in(object, "PyFrame_GetBack") ? 9 : 0;
}

static const struct layout *find_layout(unsigned minor, bool is_free_threaded) {
  for (size_t i = 0; i < python_layout_count; i++)
    if (python_layouts[i].minor == minor && python_layouts[i].is_free_threaded == is_free_threaded)
      return &python_layouts[i];
  return NULL;
}

static uint32_t published_at(const struct interpreter *python, uint32_t place) {
  uint64_t value = UINT32_MAX;
  safe_read(&value, python->runtime + place, sizeof value);
  return (uint32_t)value;
}

static bool take_published_layout(struct interpreter *python) {
  struct published_header header;
  if (!safe_read(&header, python->runtime, sizeof header) || memcmp(header.cookie, "xdebugpy", 8) != 0)
    return false;
  const struct layout *layout = python->layout = find_layout(python->minor, header.is_free_threaded);
  if (!layout)
    return false;
  for (size_t i = 0; i < MAX_PUBLISHED_CHECKS && layout->checks[i].place; i++)
    if (published_at(python, layout->checks[i].place) != layout->checks[i].value)
      return false;
  python->thread_list = (struct thread_list){published_at(python, layout->thread_list.first_interpreter),
                                             published_at(python, layout->thread_list.next_interpreter),
                                             published_at(python, layout->thread_list.first_state)};
  return true;
}

static enum python_status describe(struct interpreter *python, const struct link_map *object) {
  python->minor = find_minor(object);
  python->layout = find_layout(python->minor, false);
  if (!python->layout)
    return PYTHON_UNKNOWN_VERSION;
  python->thread_list = python->layout->thread_list;
  python->runtime = find_variable(object, "_PyRuntime");
  python->code_type = find_variable(object, "PyCode_Type");
  python->own_thread_state = (uintptr_t(*)(void))lookup_in(object, "PyGILState_GetThisThreadState");
  void *is_finalizing = lookup_in(object, "Py_IsFinalizing");
  python->is_finalizing =
      (int (*)(void))(is_finalizing ? is_finalizing : lookup_in(object, "_Py_IsFinalizing"));
  const ElfW(Sym) *loop = lookup_symbol(object, "_PyEval_EvalFrameDefault");
  if (!loop || !python->runtime || !python->code_type || !python->own_thread_state || !python->is_finalizing)
    return PYTHON_UNKNOWN_BUILD;
  const ElfW(Sym) *runtime = lookup_symbol(object, "_PyRuntime");
  python->runtime_size = runtime ? runtime->st_size : 0;
  uintptr_t start = object->l_addr + loop->st_value;
  python->evaluation_loop = (struct range){start, start + loop->st_size};

  // Before 3.13, a build with --with-trace-refs has two more words in every object.
  bool is_usual = python->minor >= FIRST_MINOR_WITH_PUBLISHED_OFFSETS
                      ? take_published_layout(python)
                      : !lookup_in(object, "_Py_ForgetReference");
  return is_usual ? PYTHON_READABLE : PYTHON_UNKNOWN_BUILD;
}

// Two threads may add the same interpreter at once. Either entry serves.
RARE static uint8_t judge(const struct module *module) {
  const struct link_map object = {.l_addr = module->bias, .l_ld = (ElfW(Dyn) *)module->dynamic};
  const char *name = basename(module->path);
  bool is_pypy = starts_with(name, "libpypy");
  if (!is_pypy && !lookup_in(&object, "PyEval_EvalCode"))
    return NOT_PYTHON;
  size_t index = FETCH_ADD(claimed_count, 1);
  if (index >= MAX_INTERPRETERS)
    return NOT_PYTHON;
  struct interpreter *python = &interpreters[index];
  python->module = module;
  python->is_alone = starts_with(name, "libpython") || interpreter_is_program_name(name);
  python->status = is_pypy ? PYTHON_IS_PYPY : describe(python, &object);
  STORE(python->ready, true);
  if (python->status != PYTHON_READABLE)
    return NOT_PYTHON;
  STORE(newest, python);
  return (uint8_t)(FIRST_INTERPRETER + index);
}

const struct interpreter *interpreter_examine(const struct module *module) {
  uint8_t verdict = LOAD(interpreter_verdicts[module->id]);
  if (!verdict)
    STORE(interpreter_verdicts[module->id], verdict = judge(module));
  return verdict == NOT_PYTHON ? NULL : &interpreters[verdict - FIRST_INTERPRETER];
}

const struct interpreter *interpreter_newest(void) {
  return LOAD(newest);
}

bool interpreter_has_gil_at(uintptr_t futex) {
  const struct interpreter *python = interpreter_newest();
  return python && futex - python->runtime < python->runtime_size;
}

struct interpreter *interpreter_at(size_t index) {
  return LOAD(interpreters[index].ready) ? &interpreters[index] : NULL;
}
