// The path of every MPI call.
#include <pthread.h>

#include "core/process.h"
#include "core/symbols.h"
#include "core/thread.h"
#include "core/warn.h"
#include "mpi/call.h"
#include "mpi/polls.h"
#include "mpi/relatives.h"
#include "mpi/sites.h"
#include "mpi/timeline.h"
#include "mpi/withdraw.h"
#include "mpi/world.h"
#include "writer/writer.h"

// MPI_ERR_OTHER or MPI_ERR_TRUNCATE, by the ABI: an error in each.
enum { ERROR_NO_SUCH_FUNCTION = 15 };

// A rank can leave a broadcast that the others never enter, and stall somewhere else.
static void remember_collective(struct call *call) {
  collective_after(call);
  struct mpi_thread *mpi = call->mpi;
  if (call->communicator && !HAS(call, request))
    mpi->past_collectives[mpi->past_collective_count++ % PAST_COLLECTIVES] =
        (struct past_collective){call->communicator, call->communicator->collective_count,
                                 mpi->last_call.site->id, HAS(call, root) ? INT(call, root) : NO_RANK};
}

static const struct hooks {
  hook *before, *after, *failed;
} hooks_by_family[FAMILY_COUNT] = {
    [FAMILY_SEND] = {.after = send_after},
    [FAMILY_RECEIVE] = {receive_before, receive_after, receive_failed},
    [FAMILY_SENDRECV] = {receive_before, sendrecv_after, receive_failed},
    [FAMILY_PROBE] = {.before = receive_before, .after = probe_after},
    [FAMILY_START] = {.after = start_after},
    [FAMILY_COMPLETE] = {complete_before, complete_after, complete_failed},
    [FAMILY_CANCEL] = {.after = cancel_after},
    [FAMILY_REQUEST_FREE] = {.before = request_free_before},
    [FAMILY_BARRIER... FAMILY_NEIGHBOR_ALLTOALL] = {.after = remember_collective},
    [FAMILY_CREATE] = {.after = create_after},
    [FAMILY_SPAWN... FAMILY_CONNECT] = {.after = connect_after},
    [FAMILY_FREE] = {.before = free_before},
    [FAMILY_PUT... FAMILY_GET] = {.after = one_sided_after},
    [FAMILY_FILE_WRITE... FAMILY_FILE_READ] = {.after = file_after},
};

static struct mpi_thread *mpi_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_MPI];
}

static void meet_library(void) {
  STORE(world.has_met_library, true);
  withdraw_absent_functions();
  abi_detect();
}

// NULL when this thread's calls can't be recorded.
RARE static struct thread *prepare_thread(void) {
  static pthread_once_t meeting = PTHREAD_ONCE_INIT;
  pthread_once(&meeting, meet_library);
  if (!process_is_recorded() || world.is_inherited)
    return NULL;
  struct thread *thread = current_thread ? current_thread : thread_attach(&(struct thread_origin){0});
  struct mpi_thread *mpi = thread ? pages_allocate(sizeof *mpi) : NULL;
  if (mpi && !growable_reserve(&mpi->parts, sizeof(struct part))) {
    pages_free(mpi, sizeof *mpi);
    mpi = NULL;
  }
  if (!mpi)
    return NULL;
  mpi->ring = (struct ring){.data = mpi->ring_data, .size = sizeof mpi->ring_data};
  mpi->last_exit = mpi->drained_until = thread->started;
  STORE(thread->locals[ORDER_OF_MPI], mpi);
  return thread;
}

// For the writer, which makes sense of them only if the call stalls.
static void note_arguments(const struct call *call, const struct site *site) {
  call->mpi->last_call = (struct last_call){.site = site,
                                            .communicator = call->communicator,
                                            .source = INT(call, source),
                                            .recvtag = INT(call, recvtag),
                                            .dest = INT(call, dest),
                                            .sendtag = INT(call, sendtag),
                                            .root = INT(call, root)};
}

ALWAYS_INLINE void before(struct call *call, hook *prepare) {
  bool is_locked = world_lock();
  if (HAS(call, comm))
    call->communicator = communicators_find(HANDLE_COMMUNICATOR, HANDLE(call, comm));
  else if (HAS(call, win))
    call->communicator = communicators_find(HANDLE_WINDOW, HANDLE(call, win));
  if (prepare)
    prepare(call);
  world_unlock(is_locked);
}

ALWAYS_INLINE void after(struct call *call, hook *finish, bool succeeded) {
  if (!finish)
    return;
  bool is_locked = world_lock();
  // Predefined communicators, and those from calls that aren't wrapped, are met here first.
  if (UNLIKELY(!call->communicator && HAS(call, comm) && succeeded)) {
    call->communicator = communicators_find(HANDLE_COMMUNICATOR, HANDLE(call, comm));
    if (!call->communicator)
      call->communicator = communicators_add(HANDLE(call, comm));
  }
  finish(call);
  if (succeeded && call_can_have_route(call, call->function->family))
    remember_route(call);
  world_unlock(is_locked);
}

// The hooks for a failure only mend the shared tables, so a copy of the call will do.
RARE static void after_failure(struct call call) {
  after(&call, hooks_by_family[call.function->family].failed, false);
}

RARE static void after_routed_failure(const struct mpi_function *function, word *arguments,
                                      struct mpi_thread *mpi, struct communicator *communicator) {
  after_failure(
      (struct call){.function = function, .arguments = arguments, .mpi = mpi, .communicator = communicator});
}

RARE static void start_world(bool is_init, ticks_t enter, ticks_t exit) {
  bool is_locked = world_lock();
  if ((!world.is_known || is_init) && world_start(is_init ? exit : enter)) {
    communicators_add(abi->comm_world);
    word parents = relatives_add_parents();
    if (parents != abi->comm_null)
      communicators_add(parents);
  }
  world_unlock(is_locked);
}

static word session_at(word pointer) {
  return abi && pointer ? abi_handle_at(pointer, 0) : 0;
}

RARE static void open_session(word pointer, ticks_t exit) {
  bool is_locked = world_lock();
  world_open_session(session_at(pointer), exit);
  world_unlock(is_locked);
}

// `session` points to the one that ends, and is 0 for MPI_Finalize.
RARE static void end_use(word session, ticks_t enter) {
  bool is_locked = world_lock();
  bool is_last = world_has_one_user();
  if (session)
    world_close_session(session_at(session));
  else
    world_close();
  world_unlock(is_locked);
  if (is_last) {
    STORE(world.finalize_start, enter);
    writer_flush();
  }
}

static void count(const struct call *call, struct site *site) {
  ticks_t duration = call->exit - call->enter;
  int bucket = 64 - __builtin_clzl(duration | 1);
  bucket = bucket < BUCKET_COUNT ? bucket : BUCKET_COUNT - 1;
  struct tally *tally = &site->buckets[call->is_empty_poll ? BUCKET_EMPTY_POLLS : bucket];
  INCREASE(tally->count, 1);
  INCREASE(tally->ticks, duration);
  if (call->bytes)
    INCREASE(tally->bytes, call->bytes);
  if (!call->is_empty_poll)
    timeline_add(call, site);
}

static void note_ending(struct call *call, struct site *site) {
  if (call->function->family != FAMILY_ABORT) {
    end_use(ARGUMENT(call, freesession), call->enter);
  } else { // MPI_Abort does not return
    call->exit = call->enter;
    count(call, site);
    process_finish(ENDING_MPI_ABORT, INT(call, code));
  }
}

static bool found_nothing(const struct call *call) {
  return (HAS(call, flag) && !INT_AT(call, flag)) || (HAS(call, outcount) && !INT_AT(call, outcount));
}

ALWAYS_INLINE int time_call(struct call *call, enum family family, struct site *site,
                            struct active_call *active, void *next) {
  note_arguments(call, site);
  call->enter = clock_now();
  STORE(active->since, call->enter);
  if (UNLIKELY(family == FAMILY_FINALIZE || family == FAMILY_ABORT || HAS(call, freesession)))
    note_ending(call, site);

  int result = mpi_invoke(next, call->arguments, call->function->argument_count);

  ticks_t now = clock_now();
  call->exit = now > call->enter ? now : call->enter;
  return result;
}

// A route proves that the ABI and the world are known, and that the call has no wildcard.
ALWAYS_INLINE int measure_routed(struct call *call, enum family family, struct site *site,
                                 struct active_call *active, void *next) {
  call->communicator = call->route->communicator;
  int result = time_call(call, family, site, active, next);
  if (UNLIKELY(result != MPI_OK)) {
    after_routed_failure(call->function, call->arguments, call->mpi, call->communicator);
  } else {
    bool is_locked = world_lock();
    routed_after(call);
    world_unlock(is_locked);
  }
  call->mpi->polls.start = 0;
  count(call, site);
  return result;
}

ALWAYS_INLINE int measure(struct call *call, enum family family, struct site *site,
                          struct active_call *active, void *next) {
  const struct hooks *hooks = &hooks_by_family[family];
  if (abi)
    before(call, hooks->before);
  int result = time_call(call, family, site, active, next);
  call->is_empty_poll = result == MPI_OK && found_nothing(call);
  if (UNLIKELY(HAS(call, newsession)) && result == MPI_OK)
    open_session(ARGUMENT(call, newsession), call->exit);
  else if (UNLIKELY(!LOAD(world.is_known) || family == FAMILY_INIT) && result == MPI_OK)
    start_world(family == FAMILY_INIT, call->enter, call->exit);
  if (abi && UNLIKELY(result != MPI_OK))
    after_failure(*call);
  else if (abi)
    after(call, hooks->after, true);
  if (UNLIKELY(call->is_empty_poll || call->mpi->polls.start))
    polls_note(call);
  count(call, site);
  return result;
}

RARE static void *find_next(struct mpi_entry *entry) {
  void *next = symbols_next(entry->symbol);
  if (!next)
    warn_once("the program called %s, which its MPI library does not have", entry->symbol);
  STORE(entry->next, next);
  return next;
}

// MPI calls itself: a binding calls the C function, MPI-IO calls collectives. Only the outermost call counts.
// Nesting is told by the stack, not by a counter, which an exception from an error handler would leave
// raised.
static bool is_nested(const struct thread *thread, uintptr_t stack_pointer) {
  uintptr_t outer_stack = thread->call.wrapper_stack;
  return UNLIKELY(stack_pointer < outer_stack) &&
         arch_call_is_live(outer_stack, mpi_of(thread)->outer_return_address);
}

ALWAYS_INLINE int leave(struct thread *thread, const struct call *call, int result) {
  thread->call_ticks += call->exit - call->enter;
  STORE(thread->call.wrapper_stack, 0);
  return result;
}

// `family` is the function's. A quick function names it, so that its hooks are known in time to be inlined.
ALWAYS_INLINE int intercept(const struct mpi_function *function, enum family family, struct mpi_entry *entry,
                            word *arguments, uintptr_t return_address, uintptr_t stack_pointer,
                            uintptr_t frame_pointer) {
  void *next = LOAD(entry->next);
  if (UNLIKELY(!next) && !(next = find_next(entry)))
    return ERROR_NO_SUCH_FUNCTION;
  struct thread *thread = current_thread;
  if (UNLIKELY(!thread || !mpi_of(thread)))
    thread = prepare_thread();

  if (!thread || is_nested(thread, stack_pointer))
    return mpi_invoke(next, arguments, function->argument_count);
  struct mpi_thread *mpi = mpi_of(thread);
  struct active_call *active = &thread->call;
  STORE(active->wrapper_stack, 0);
  active->caller = (struct caller){return_address, stack_pointer, frame_pointer};
  struct site *site = sites_find(mpi, function, &active->caller);
  if (UNLIKELY(!site))
    return mpi_invoke(next, arguments, function->argument_count);

  active->frame = frame_make(MODULE_MPI_FUNCTION, function->id);
  STORE(active->since, 0);
  mpi->outer_return_address = return_address;
  STORE(active->wrapper_stack, stack_pointer);
  // A call of its own, which the compiler can keep in registers.
  struct call routed = {.function = function, .arguments = arguments, .mpi = mpi};
  if (call_can_have_route(&routed, family)) {
    struct route key = call_route_key(&routed, site);
    routed.route = routes_find(&mpi->routes, &key);
    if (LIKELY(routed.route))
      return leave(thread, &routed, measure_routed(&routed, family, site, active, next));
  }
  struct call call = {.function = function, .arguments = arguments, .mpi = mpi};
  return leave(thread, &call, measure(&call, family, site, active, next));
}

// A session that opens or closes while MPI is in use is not the program's start or end. An accumulation that
// changes nothing only fetches.
RARE static const struct mpi_function *choose_form(const struct mpi_function *function,
                                                   const word *arguments) {
  bool is_other = false;
  if (function->family == FAMILY_INIT)
    is_other = LOAD(world.is_known);
  else if (function->family == FAMILY_FINALIZE)
    is_other = !world_has_one_user();
  else
    is_other = abi && abi_handle(arguments[function->at.op]) == abi->no_op;
  return is_other ? function->other_form : function;
}

int mpi_intercept(struct mpi_entry *entry, word *arguments, uintptr_t return_address, uintptr_t stack_pointer,
                  uintptr_t frame_pointer) {
  const struct mpi_function *function = entry->function;
  if (UNLIKELY(function->other_form))
    function = choose_form(function, arguments);
  return intercept(function, function->family, entry, arguments, return_address, stack_pointer,
                   frame_pointer);
}

// With link-time optimisation, `flatten` inlines the hooks and all that they call, but for what is RARE.
#define DEFINE_QUICK_FUNCTION(name, family)                                                                  \
  __attribute__((flatten, noinline)) int intercept_MPI_##name(                                               \
      struct mpi_entry *entry, word *arguments, uintptr_t return_address, uintptr_t stack_pointer,           \
      uintptr_t frame_pointer) {                                                                             \
    return intercept(&function_MPI_##name, family, entry, arguments, return_address, stack_pointer,          \
                     frame_pointer);                                                                         \
  }
EACH_QUICK_FUNCTION(DEFINE_QUICK_FUNCTION)
