#include "openmp/gomp.h"

#include <dlfcn.h>
#include <errno.h>

#include "core/process.h"
#include "core/symbols.h"
#include "openmp/state.h"

#define GOMP_NAME(name) #name,
static const char *const names[GOMP_FUNCTION_COUNT] = {GOMP_FUNCTIONS(GOMP_NAME)};

const struct binding *gomp_global_binding;
__thread uintptr_t gomp_pending_body;

static struct binding *bindings;

// Stand-ins for a program that finds the wrappers by probing, and has no runtime: it gets a team of one.
static void run_alone(void (*body)(void *), void *data) {
  body(data);
}

static void *do_nothing(void) {
  return NULL;
}

static bool is_own_code(const void *address) {
  return modules_find((uintptr_t)address) == modules_find((uintptr_t)is_own_code);
}

// In the loader's order: the global scope, then the module's own libraries.
static void *find_function(const void *address, const char *name) {
  void *function = dlsym(RTLD_NEXT, name);
  if (!function)
    function = symbols_beside(address, name);
  return function && !is_own_code(function) ? function : NULL;
}

// Bindings outlive the libraries that use them, so their runtime must never be unloaded.
static void pin(const void *function) {
  Dl_info holder;
  if (dladdr(function, &holder))
    dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static const struct runtime *runtime_to_measure(const struct binding *binding) {
  const void *barrier = binding->functions[INDEX_GOMP_barrier];
  if (!process_is_recorded() || !binding->functions[INDEX_omp_get_thread_num] ||
      !binding->functions[INDEX_omp_get_num_threads] || symbols_beside(barrier, "__kmpc_fork_call"))
    return NULL;
  const struct runtime *runtime = runtimes_claim(barrier, MECHANISM_GOMP, NULL);
  return runtime && runtime->mechanism == MECHANISM_GOMP ? runtime : NULL;
}

// All at once, by the thread that starts a region: in a library's constructor that thread holds the loader's
// lock, and a worker that looked up a symbol would wait for ever.
static void fill(struct binding *binding, const void *address) {
  for (size_t i = 0; i < GOMP_FUNCTION_COUNT; i++)
    binding->functions[i] = find_function(address, names[i]);
  if (binding->functions[INDEX_GOMP_barrier]) {
    pin(binding->functions[INDEX_GOMP_barrier]);
    binding->runtime_module = modules_find((uintptr_t)binding->functions[INDEX_GOMP_barrier]);
    binding->runtime = runtime_to_measure(binding);
  }
  for (size_t i = 0; i < GOMP_FUNCTION_COUNT; i++) {
    void *function = binding->functions[i] ? binding->functions[i] : symbols_next(names[i]);
    void *stand_in =
        i == INDEX_GOMP_parallel || i == INDEX_GOMP_task ? (void *)run_alone : (void *)do_nothing;
    binding->functions[i] = function ? function : stand_in;
  }
  dlerror(); // failed look-ups are none of the program's business
}

static const struct binding *add_binding(const void *address, const struct module *module) {
  static __thread struct binding when_out_of_memory;
  struct binding *binding = pages_allocate(sizeof *binding);
  bool is_global = dlsym(RTLD_NEXT, "GOMP_barrier") != NULL;
  fill(binding ? binding : &when_out_of_memory, address);
  if (!binding)
    return &when_out_of_memory;
  binding->module = module;
  do
    binding->next = LOAD(bindings);
  while (!COMPARE_AND_SWAP(bindings, binding->next, binding));
  if (is_global)
    STORE(gomp_global_binding, binding);
  return binding;
}

static struct binding *known_binding(const void *address) {
  for (struct binding *binding = LOAD(bindings); binding; binding = binding->next)
    if (binding->module && !LOAD(binding->is_stale) && range_holds(binding->module->code, (uintptr_t)address))
      return binding;
  return NULL;
}

// A body's last call can be a jump, and then seems to come from what ran the body: its runtime, or the
// trampoline. These two find the binding in each case, without asking the loader.
static const struct binding *binding_of_runtime(const void *address) {
  for (const struct binding *binding = LOAD(bindings); binding; binding = binding->next)
    if (binding->runtime_module && range_holds(binding->runtime_module->code, (uintptr_t)address))
      return binding;
  return NULL;
}

static const struct binding *binding_of_own_region(void) {
  const struct openmp_thread *state = openmp_state();
  return state && state->member ? state->member->team->launch.binding : NULL;
}

static const struct binding *find_uncached(const void *address) {
  const struct binding *binding = binding_of_runtime(address);
  if (binding)
    return binding;
  const struct module *module = modules_find((uintptr_t)address);
  if (module && !is_own_code(address))
    return add_binding(address, module);
  binding = binding_of_own_region();
  if (!binding)
    binding = LOAD(bindings);
  return binding ? binding : add_binding(address, NULL);
}

const struct binding *gomp_find_binding(const void *address, bool starts_region) {
  int saved_errno = errno;
  struct binding *known = known_binding(address);
  if (known && starts_region && !modules_is_loaded(known->module)) {
    STORE(known->is_stale, true);
    known = NULL;
  }
  const struct binding *binding = known ? known : find_uncached(address);
  errno = saved_errno;
  return binding;
}
