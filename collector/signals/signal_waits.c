// Stands in front of the waits for a signal, so that a sample neither ends one nor is received by it.
#include <stddef.h>

#include "core/symbols.h"
#include "signals/masks.h"
#include "signals/restart.h"
#include "signals/sampling.h"

EXPORTED int sigsuspend(const sigset_t *signals) {
  bool blocked_before = masks_program_blocks_sampling();
  masks_note_program_blocks_sampling(sigismember(signals, SAMPLING_SIGNAL) == 1);
  struct wait wait = wait_begin(false);
  int result = 0;
  do
    result = NEXT(sigsuspend)(signals);
  while (FAILED_WITH_EINTR && wait_goes_on(&wait));
  masks_note_program_blocks_sampling(blocked_before);
  return result;
}

EXPORTED int sigtimedwait(const sigset_t *signals, siginfo_t *signal, const struct timespec *limit) {
  siginfo_t received;
  struct timespec rest;
  struct wait wait = wait_begin(limit);
  int result = NEXT(sigtimedwait)(signals, &received, limit);
  while (result > 0 ? sampling_sent(&received) : FAILED_WITH_EINTR && wait_goes_on(&wait))
    result = NEXT(sigtimedwait)(signals, &received, wait_rest(&wait, limit, &rest));
  if (result > 0 && signal)
    *signal = received;
  return result;
}

EXPORTED int sigwaitinfo(const sigset_t *signals, siginfo_t *signal) {
  return sigtimedwait(signals, signal, NULL);
}

EXPORTED int sigwait(const sigset_t *signals, int *number) {
  for (;;) {
    int received = sigtimedwait(signals, NULL, NULL);
    if (received > 0) {
      *number = received;
      return 0;
    }
    if (errno != EINTR)
      return errno;
  }
}
