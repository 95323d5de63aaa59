#include "mpi/sites.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "core/symbols.h"
#include "python/call_site.h"
#include "unwind/rule.h"

// Further sites of a thread share one row for each function, without a location.
enum { MAX_SITES = 16384, MAX_BINDING_FRAMES = 8 };

static const char *const binding_libraries[] = {
    "libmpi_mpifh", "libmpi_usempi", "libmpi_cxx",  "libmpifort", "libmpicxx",
    "libmpichfort", "libmpichcxx",   "libmpichf90", "libfmpich",  "libmpi_gfortran"};

// What is known about a return address. Inside a binding, that is how to reach the next one. It is a cut-down
// unwind rule, as the whole unwinder would cost more than the message.
struct return_point {
  uintptr_t address;
  const struct mpi_function *function;
  struct site *site; // NULL inside a binding
  // Inside mpi4py: the interpreter that knows the calling line, and the site to use when it does not.
  const struct interpreter *python;
  frame_t native_frame;
  uint32_t unloads_seen;
  int32_t frame_offset, return_address_offset, frame_pointer_offset;
  bool is_from_frame_pointer, saves_frame_pointer;
};

static uint32_t next_site_id;
static uint32_t unload_count;

// Return addresses are cached, and another library may be loaded where this one was.
EXPORTED int dlclose(void *library) {
  int result = NEXT(dlclose)(library);
  FETCH_ADD(unload_count, 1);
  return result;
}

static bool is_binding(const struct module *module) {
  const char *slash = strrchr(module->path, '/');
  const char *name = slash ? slash + 1 : module->path;
  for (size_t i = 0; i < COUNT_OF(binding_libraries); i++)
    if (strncmp(name, binding_libraries[i], strlen(binding_libraries[i])) == 0)
      return true;
  return false;
}

static bool describe_binding_frame(uintptr_t address, struct return_point *point) {
  const struct module *module = modules_find(address);
  struct rule rule;
  if (!module || !is_binding(module) || !rule_find(module, address, &rule))
    return false;
  *point =
      (struct return_point){.frame_offset = rule.frame_value,
                            .return_address_offset = rule.values[ARCH_RETURN_ADDRESS],
                            .frame_pointer_offset = rule.values[ARCH_FRAME_POINTER],
                            .is_from_frame_pointer = rule.frame_register == ARCH_FRAME_POINTER,
                            .saves_frame_pointer = rule.recoveries[ARCH_FRAME_POINTER] == RECOVER_AT_OFFSET};
  return !rule.frame_is_expression && rule.recoveries[ARCH_RETURN_ADDRESS] == RECOVER_AT_OFFSET &&
         (point->is_from_frame_pointer || rule.frame_register == ARCH_STACK_POINTER);
}

RARE static struct site *site_at(struct mpi_thread *mpi, const struct mpi_function *function, frame_t frame) {
  if (mpi->sites_by_frame.count >= MAX_SITES && !map_get(&mpi->sites_by_frame, frame, function->id))
    frame = frame_make(MODULE_UNKNOWN, 0);
  struct site *site = (struct site *)map_get(&mpi->sites_by_frame, frame, function->id);
  if (site)
    return site;
  site = arena_allocate(&mpi->arena, sizeof *site);
  if (!site || !map_put(&mpi->sites_by_frame, frame, function->id, (uintptr_t)site))
    return NULL;
  site->id = FETCH_ADD(next_site_id, 1);
  site->function = function;
  site->frame = frame;
  site->next = mpi->sites;
  STORE(mpi->sites, site);
  return site;
}

// The entry is filled in afresh after an unload, so that the map does not grow with each one.
RARE static struct return_point *learn(struct mpi_thread *mpi, const struct mpi_function *function,
                                       struct caller caller, struct return_point *point) {
  uintptr_t return_address = caller.return_address;
  if (!point)
    point = arena_allocate(&mpi->arena, sizeof *point);
  if (!point || !map_put(&mpi->return_points, return_address, function->id, (uintptr_t)point))
    return NULL;
  int saved_errno = errno;
  *point = (struct return_point){.address = return_address,
                                 .function = function,
                                 .python = call_site_interpreter(current_thread, caller)};
  bool is_known = point->python || describe_binding_frame(return_address - 1, point);
  point->native_frame = unwind_frame_at(return_address - 1);
  if (!is_known)
    point->site = site_at(mpi, function, point->native_frame);
  point->unloads_seen = is_known || point->site ? LOAD(unload_count) : UINT32_MAX;
  errno = saved_errno;
  return is_known || point->site ? point : NULL;
}

static void leave_binding_frame(const struct return_point *point, struct caller *caller) {
  uintptr_t base = point->is_from_frame_pointer ? caller->frame_pointer : caller->stack_pointer;
  const char *frame = (const char *)base + point->frame_offset;
  caller->stack_pointer = (uintptr_t)frame;
  memcpy(&caller->return_address, frame + point->return_address_offset, sizeof(uintptr_t));
  caller->return_address = arch_plain_address(caller->return_address);
  if (point->saves_frame_pointer)
    memcpy(&caller->frame_pointer, frame + point->frame_pointer_offset, sizeof(uintptr_t));
}

static struct site *python_site(struct mpi_thread *mpi, const struct mpi_function *function,
                                const struct return_point *point) {
  frame_t frame = call_site_frame(current_thread, point->python);
  frame = frame ? frame : point->native_frame;
  struct site *site = (struct site *)map_get(&mpi->sites_by_frame, frame, function->id);
  return site ? site : site_at(mpi, function, frame);
}

__attribute__((noinline)) static struct return_point *
look_up(struct mpi_thread *mpi, const struct mpi_function *function, const struct caller *caller) {
  struct return_point *point = (void *)map_get(&mpi->return_points, caller->return_address, function->id);
  return point && point->unloads_seen == LOAD(unload_count) ? point : learn(mpi, function, *caller, point);
}

static struct return_point **recent_point(struct mpi_thread *mpi, const struct caller *caller) {
  return &mpi->recent_points[caller->return_address % RECENT_POINTS];
}

static bool is_current(const struct return_point *point, const struct mpi_function *function,
                       const struct caller *caller) {
  return point && point->address == caller->return_address && point->function == function &&
         point->unloads_seen == LOAD(unload_count);
}

__attribute__((noinline)) static struct site *
find_beyond_bindings(struct mpi_thread *mpi, const struct mpi_function *function, struct caller *caller) {
  for (int depth = 0; depth < MAX_BINDING_FRAMES; depth++) {
    struct return_point **recent = recent_point(mpi, caller);
    struct return_point *point = *recent;
    if (UNLIKELY(!is_current(point, function, caller)))
      point = *recent = look_up(mpi, function, caller);
    if (!point || point->site)
      return point ? point->site : NULL;
    if (point->python)
      return python_site(mpi, function, point);
    leave_binding_frame(point, caller);
  }
  return site_at(mpi, function, frame_make(MODULE_UNKNOWN, 0));
}

struct site *sites_find(struct mpi_thread *mpi, const struct mpi_function *function, struct caller *caller) {
  const struct return_point *point = *recent_point(mpi, caller);
  return LIKELY(is_current(point, function, caller) && point->site)
             ? point->site
             : find_beyond_bindings(mpi, function, caller);
}
