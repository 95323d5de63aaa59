#include "signals/actions.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "core/symbols.h"

int actions_set(int number, const struct sigaction *action, struct sigaction *previous) {
  return NEXT(sigaction)(number, action, previous);
}

struct sigaction actions_of_collector(void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  return action;
}

void actions_send_again(int number, siginfo_t *signal) {
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, signal) != 0)
    raise(number);
}

void actions_take_default(int number, siginfo_t *signal, ucontext_t *context) {
  actions_set(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  actions_send_again(number, signal);
  // It may have come during sigsuspend or ppoll, which block it again as they end.
  sigdelset(&context->uc_sigmask, number);
}

// Programs set actions in their handlers, where dlsym is not safe.
__attribute__((constructor)) static void find_sigaction(void) {
  actions_set(SIGINT, NULL, NULL);
}
