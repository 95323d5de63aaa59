#include "signals/masks.h"

#include <errno.h>

#include "core/symbols.h"
#include "core/thread.h"
#include "signals/number.h"

static THREAD_LOCAL bool program_blocks, was_really_blocked;

int masks_set(int how, const sigset_t *signals, sigset_t *previous) {
  return NEXT(pthread_sigmask)(how, signals, previous);
}

// Programs change masks in their handlers, where dlsym is not safe.
__attribute__((constructor)) static void find_pthread_sigmask(void) {
  masks_set(SIG_BLOCK, NULL, NULL);
}

// Returns whether it was blocked before.
static bool change_sampling(int how) {
  sigset_t signals;
  sigset_t previous;
  sigemptyset(&signals);
  sigaddset(&signals, SAMPLING_SIGNAL);
  masks_set(how, &signals, &previous);
  return sigismember(&previous, SAMPLING_SIGNAL);
}

void masks_attach(bool maker_blocks_sampling) {
  program_blocks = change_sampling(SIG_BLOCK) || maker_blocks_sampling;
  change_sampling(SIG_UNBLOCK);
}

bool masks_program_blocks_sampling(void) {
  return program_blocks;
}

void masks_note_program_blocks_sampling(bool blocks) {
  program_blocks = blocks;
}

void masks_hold_sampling(void) {
  was_really_blocked = change_sampling(SIG_BLOCK);
}

void masks_release_sampling(void) {
  if (!was_really_blocked)
    change_sampling(SIG_UNBLOCK);
}

void masks_hand_to_program(void) {
  if (!program_blocks)
    masks_release_sampling();
}

bool masks_block_as_program_did(void) {
  return program_blocks && !change_sampling(SIG_BLOCK);
}

void masks_unblock_sampling(void) {
  change_sampling(SIG_UNBLOCK);
}

static int change_for_program(int how, const sigset_t *signals, sigset_t *previous) {
  bool blocked_before = program_blocks;
  bool is_valid = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
  sigset_t passed;
  if (signals && is_valid) {
    passed = *signals;
    bool is_named = current_thread && sigismember(signals, SAMPLING_SIGNAL);
    if (how == SIG_SETMASK || sigismember(signals, SAMPLING_SIGNAL))
      program_blocks = is_named && how != SIG_UNBLOCK;
    if (is_named && how != SIG_UNBLOCK)
      sigdelset(&passed, SAMPLING_SIGNAL);
    signals = &passed;
  }
  int error = masks_set(how, signals, previous);
  if (!error && previous && blocked_before)
    sigaddset(previous, SAMPLING_SIGNAL);
  return error;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *signals, sigset_t *previous) {
  return change_for_program(how, signals, previous);
}

EXPORTED int sigprocmask(int how, const sigset_t *signals, sigset_t *previous) {
  int error = change_for_program(how, signals, previous);
  if (error)
    errno = error;
  return error ? -1 : 0;
}
