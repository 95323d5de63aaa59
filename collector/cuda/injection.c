#include "cuda/injection.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"
#include "cuda/activity.h"
#include "cuda/calls.h"
#include "cuda/driver.h"
#include "cuda/flusher.h"
#include "cuda/inheritance.h"
#include "cuda/library.h"
#include "cuda/origins.h"
#include "cuda/sites.h"
#include "cuda/timeline.h"
#include "writer/wake.h"

static struct cuda_status status;
static bool has_status, was_by_mpi;

static void flush_at_exit(void) {
  flusher_ask(TASK_LAST_FLUSH);
}

// CUPTI and the runtime add exit handlers while the driver starts, and the latest runs first. The periodic
// flush must stop before any of them, so the first context adds ours again.
static void note_context(void *context, struct caller callback) {
  static bool has_context;
  calls_note_context(context, callback);
  flusher_tell(TASK_DESCRIBE_DEVICES);
  if (COMPARE_AND_SWAP(has_context, false, true))
    atexit(flush_at_exit);
}

static void on_event(void *unused, uint32_t domain, uint32_t id, const void *data) {
  (void)unused;
  if (!cuda_is_recorded())
    return;
  int saved_errno = errno;
  if (domain == RL_DOMAIN_DRIVER || domain == RL_DOMAIN_RUNTIME)
    calls_note(domain, id, data, UNWIND_CALLER());
  else if (domain == RL_DOMAIN_RESOURCE && id == RL_RESOURCE_CONTEXT_CREATED)
    note_context(((const struct cupti_resource *)data)->context, UNWIND_CALLER());
  errno = saved_errno;
}

// CUPTI serves one client. A tool that the user asked for must not find it taken.
static bool is_promised_to_another(void) {
  static const char *const timers[] = {"NVCOMPILER_ACC_TIME", "NV_ACC_TIME", "PGI_ACC_TIME"};
  for (size_t i = 0; i < COUNT_OF(timers); i++) {
    const char *value = getenv(timers[i]);
    if (value && value[0] && strcmp(value, "0") != 0) {
      status.state = CUDA_CUPTI_TAKEN;
      snprintf(status.detail, sizeof status.detail, "%s", timers[i]);
      return true;
    }
  }
  static const char *const cupti_name[] = {"libcupti", NULL};
  const char *chosen = getenv("RANKLENS_CUPTI");
  if ((chosen && chosen[0]) || !modules_find_loaded(cupti_name, status.detail))
    return false;
  status.state = CUDA_CUPTI_IN_PROGRAM;
  return true;
}

static enum cuda_state start_tracing(void) {
  if (!entries_start() || !cuda_timeline_start() || !origins_start())
    return CUDA_NO_RESOURCES;
  void *subscriber = NULL;
  status.error = cupti.Subscribe(&subscriber, on_event, NULL);
  if (status.error == RL_CUPTI_MULTIPLE_SUBSCRIBERS) {
    status.detail[0] = '\0';
    return CUDA_CUPTI_TAKEN;
  }
  if (status.error)
    return CUDA_CUPTI_FAILED;
  status.error = activity_start();
  if (status.error || !flusher_start()) {
    activity_stop();
    cupti.Unsubscribe(subscriber);
    return status.error ? CUDA_CUPTI_FAILED : CUDA_NO_RESOURCES;
  }
  calls_subscribe(subscriber);
  cupti.EnableCallback(1, subscriber, RL_DOMAIN_RESOURCE, RL_RESOURCE_CONTEXT_CREATED);
  atexit(flush_at_exit);
  return CUDA_TRACING;
}

// It always reports success, since the program must start whether or not it can be traced.
EXPORTED int InitializeInjection(void) {
  if (!cuda_is_recorded() || !settings.uses_cuda || !cuda_note_start())
    return 1;
  int saved_errno = errno;
  was_by_mpi = cuda_site_is_in_mpi();
  driver_open();
  if (!is_promised_to_another() && library_load(&status))
    status.state = start_tracing();
  dlerror(); // the search's failures are not the program's
  STORE(has_status, true);
  writer_wake();
  errno = saved_errno;
  return 1;
}

const struct cuda_status *injection_status(void) {
  return LOAD(has_status) ? &status : NULL;
}

bool injection_was_by_mpi(void) {
  return was_by_mpi;
}
