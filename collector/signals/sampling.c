#include "signals/sampling.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/process.h"
#include "signals/actions.h"
#include "signals/handlers.h"
#include "signals/masks.h"
#include "signals/stack.h"

THREAD_LOCAL volatile unsigned sampling_count;

static sample_handler *on_sample;
static struct sigaction program_action;

// The program had blocked it. From here on it really is blocked, and so waits as it would have.
static void put_back(int number, siginfo_t *signal, ucontext_t *context) {
  int saved_errno = errno;
  sigaddset(&context->uc_sigmask, number);
  if (signal->si_code == SI_TKILL)
    actions_send_again(number, signal);
  else if (syscall(SYS_rt_sigqueueinfo, getpid(), number, signal) != 0)
    kill(getpid(), number);
  errno = saved_errno;
}

static void pass_to_program(int number, siginfo_t *signal, ucontext_t *context) {
  struct sigaction action = program_action;
  if (masks_program_blocks_sampling()) {
    put_back(number, signal, context);
  } else if (action.sa_handler == SIG_DFL) {
    actions_take_default(number, signal, context);
  } else if (action.sa_handler != SIG_IGN) {
    handlers_run_count++;
    if (action.sa_flags & SA_SIGINFO)
      action.sa_sigaction(number, signal, context);
    else
      action.sa_handler(number);
  }
}

bool sampling_sent(const siginfo_t *signal) {
  return signal->si_code == SI_TIMER && signal->si_value.sival_ptr == (void *)&on_sample;
}

static void handle(int number, siginfo_t *signal, void *context) {
  sampling_count++;
  if (!sampling_sent(signal)) {
    pass_to_program(number, signal, context);
    return;
  }
  if (!signal_stack_has_room(context))
    return;
  LOAD(on_sample)(signal, context);
  process_note_sample();
}

void sampling_install(sample_handler *handler) {
  struct sigaction action = actions_of_collector(handle);
  STORE(on_sample, handler);
  actions_set(SAMPLING_SIGNAL, &action, &program_action);
}

struct sigevent sampling_event(pid_t tid) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLING_SIGNAL};
  event.sigev_value.sival_ptr = (void *)&on_sample;
  event._sigev_un._tid = tid;
  return event;
}

struct sigaction *sampling_program_action(int number) {
  return on_sample && number == SAMPLING_SIGNAL ? &program_action : NULL;
}
