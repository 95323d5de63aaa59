#include "cuda/calls.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "cuda/flusher.h"
#include "cuda/library.h"
#include "cuda/origins.h"
#include "cuda/sites.h"
#include "cuda/timeline.h"

enum role { IGNORED, TIMED, STARTS_WORK, WAITS, ALLOCATES, ALLOCATES_MANAGED, RESETS };

// By name, as the ids of new functions can't be known. The first match counts.
static const struct {
  const char *pattern;
  enum role role;
} roles[] = {
    {"cu?(da)@(Launch|GraphLaunch|Memcpy|Memset)*", STARTS_WORK},
    {"cu*Synchronize", WAITS},
    {"cu@(daMallocHost|daHostAlloc|MemAllocHost|MemHostAlloc|daHostRegister|MemHostRegister)", TIMED},
    {"cu@(daMalloc|MemAlloc)Managed", ALLOCATES_MANAGED},
    {"cu@(daMalloc*|MemAlloc*|MemCreate|ArrayCreate|Array3DCreate)", ALLOCATES},
    {"cudaDeviceReset", RESETS},
    {"cu@(daFree*|MemFree*|?(da)MemPrefetch*|daSetDevice|CtxCreate|DevicePrimaryCtxRetain|ModuleLoad*)",
     TIMED},
};

static struct function {
  enum role role;
  uint32_t name;
} functions[RL_DOMAIN_RUNTIME][RL_CALL_IDS];

// The outermost call that the thread is in: the runtime's functions call the driver's.
static THREAD_LOCAL struct {
  uint32_t domain, id;
  struct entry *site;
  uint64_t since;
} active;

static enum role role_of(const char *name) {
  for (size_t i = 0; i < COUNT_OF(roles); i++)
    if (fnmatch(roles[i].pattern, name, FNM_EXTMATCH) == 0)
      return roles[i].role;
  return IGNORED;
}

static void subscribe_to(void *subscriber, uint32_t domain, uint32_t id) {
  const char *versioned = NULL;
  if (cupti.GetCallbackName(domain, id, &versioned) != 0 || !versioned)
    return;
  // As in cudaMemcpy_ptds_v7000.
  char name[128];
  const char *start = versioned + strspn(versioned, "_");
  snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "_"), start);
  enum role role = role_of(name);
  if (role == IGNORED)
    return;
  functions[domain - 1][id] = (struct function){role, entries_name(name, strlen(name), ROOM_ALL)};
  cupti.EnableCallback(1, subscriber, domain, id);
}

void calls_subscribe(void *subscriber) {
  for (uint32_t domain = RL_DOMAIN_DRIVER; domain <= RL_DOMAIN_RUNTIME; domain++)
    for (uint32_t id = 1; id < RL_CALL_IDS; id++)
      subscribe_to(subscriber, domain, id);
}

static void count_on_device(enum entry_kind kind, void *context, const struct entry *site) {
  uint32_t device = 0;
  if (!context || cupti.GetDeviceId(context, &device) != 0)
    return;
  struct entry_key key = {.kind = kind, .device = device + 1, .call = entry_id(site)};
  struct entry *entry = entries_find(key, NULL, 0, ROOM_NAMES);
  if (entry)
    entry_count(entry, 0);
}

static void enter(uint32_t domain, uint32_t id, const struct cupti_call *call, struct caller callback) {
  const struct function *function = &functions[domain - 1][id];
  if (domain == RL_DOMAIN_RUNTIME || active.domain != RL_DOMAIN_RUNTIME) {
    if (function->role == RESETS)
      flusher_ask(TASK_FLUSH);
    active.domain = domain;
    active.id = id;
    active.site = cuda_site_find(function->name, callback);
    active.since = cuda_now();
  }
  if (function->role == STARTS_WORK)
    origins_note(call->correlation, entry_id(active.site));
}

// The call in which the driver starts has an exit, but had no entry.
static void leave(uint32_t domain, uint32_t id, const struct cupti_call *call) {
  if (active.domain != domain || active.id != id)
    return;
  active.domain = 0;
  if (!active.site)
    return;
  uint64_t ns = cuda_now() - active.since;
  enum role role = functions[domain - 1][id].role;
  entry_count(active.site, ns);
  if (role == WAITS)
    cuda_timeline_add(active.site, active.since, ns, 0, NO_STREAM);
  if ((role == ALLOCATES || role == ALLOCATES_MANAGED) && call->result && *call->result == 0)
    count_on_device(ENTRY_ALLOCATION, call->context, active.site);
}

// Tracing unified memory has been known to fail badly on some systems, so only its users are exposed to it.
static void trace_unified_memory(void) {
  static bool is_asked;
  if (COMPARE_AND_SWAP(is_asked, false, true))
    flusher_ask(TASK_START_UNIFIED);
}

void calls_note(uint32_t domain, uint32_t id, const struct cupti_call *call, struct caller callback) {
  if (id >= RL_CALL_IDS || functions[domain - 1][id].role == IGNORED)
    return;
  if (call->site == RL_CALL_ENTER) {
    enter(domain, id, call, callback);
    return;
  }
  leave(domain, id, call);
  if (functions[domain - 1][id].role == ALLOCATES_MANAGED)
    trace_unified_memory();
}

void calls_note_context(void *context, struct caller callback) {
  count_on_device(ENTRY_CONTEXT, context, active.domain ? active.site : cuda_site_find(0, callback));
}
