#include "scenario.h"

#include <fenv.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>

static volatile sig_atomic_t caught;

static void count(int number) {
  caught += number > 0;
}

static void *work_in_thread(void *unused) {
  work();
  return unused;
}

static void print_mask(const char *when) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  printf("%s:", when);
  for (int number = 1; number <= SIGRTMAX; number++)
    printf("%d", sigismember(&mask, number));
  puts("");
}

static void block_everything(sigset_t *all, sigset_t *previous) {
  sigfillset(all);
  sigprocmask(SIG_BLOCK, all, previous);
}

static void sleeps_without_retrying(void) {
  pthread_t other;
  pthread_create(&other, NULL, work_in_thread, NULL);
  int interrupted = 0;
  for (int i = 0; i < 300; i++) {
    burn(0.0003);
    interrupted += poll(NULL, 0, i % 10 == 0) != 0;
    interrupted += select(0, NULL, NULL, NULL, &(struct timeval){0, 100}) != 0;
    interrupted += nanosleep(&(struct timespec){0, 100000}, NULL) != 0;
  }
  pthread_join(other, NULL);
  printf("%d interrupted\n", interrupted);
}

static void relies_on_errno(void) {
  printf("starts as %d\n", errno);
  errno = EDOM;
  work();
  printf("%d\n", errno);
}

static void handles_sigprof(void) {
  signal(SIGPROF, count);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
  work();
  // The kernel counts this timer in ticks, so on a busy machine it can be late.
  int is_too_often = caught > 20;
  while (caught < 3) {
  }
  printf("too often: %d\n", is_too_often);
}

static sigjmp_buf after_crash;
static char own_stack[8192];
static volatile int ran_on_own_stack;

static void recover(int number) {
  char here;
  ran_on_own_stack = &here > own_stack && &here < own_stack + sizeof own_stack;
  siglongjmp(after_crash, number);
}

static void handles_crashes(void) {
  stack_t before;
  int refused = sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, &before);
  printf("had a signal stack: %d\n", !refused && !(before.ss_flags & SS_DISABLE));
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK}, NULL);
  if (!sigsetjmp(after_crash, 1))
    *(volatile int *)arguments[2] = 1;
  printf("recovered on its own stack: %d\n", ran_on_own_stack);
  work();
}

// Too small for a signal frame on many processors, which does not matter while it is never used.
static void has_tiny_signal_stack(void) {
  stack_t now;
  sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = 2048}, NULL);
  work();
  sigaltstack(NULL, &now);
  printf("%zu bytes\n", now.ss_size);
}

static void resets_all(void) {
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction before = {0};
    sigaction(number, NULL, &before);
    printf("%d%d", before.sa_handler == SIG_DFL, signal(number, SIG_DFL) == SIG_DFL);
  }
  work();
}

static void ignores_all(void) {
  for (int number = 1; number <= SIGRTMAX; number++)
    sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  work();
}

static void *print_inherited_mask(void *unused) {
  print_mask("thread");
  return unused;
}

static void blocks_all(void) {
  sigset_t all, previous, pending;
  block_everything(&all, &previous);
  print_mask("blocked");
  work();
  sigpending(&pending);
  printf("nothing pending: %d\n", sigisemptyset(&pending));
  printf("sigtimedwait %d\n", sigtimedwait(&all, NULL, &(struct timespec){0, 0}));
  struct signalfd_siginfo signal;
  printf("signalfd %zd\n", read(signalfd(-1, &all, SFD_NONBLOCK), &signal, sizeof signal));
  pthread_t thread;
  pthread_create(&thread, NULL, print_inherited_mask, NULL);
  pthread_join(thread, NULL);
  sigprocmask(SIG_SETMASK, &previous, NULL);
  print_mask("restored");
}

static void uses_every_real_time_signal(void) {
  sigset_t all, previous;
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
    signal(number, count);
    raise(number);
    int received = 0;
    block_everything(&all, &previous);
    kill(getpid(), number);
    sigwait(&all, &received);
    raise(number);
    printf("waited for %d, handled %d", received, caught);
    sigsuspend(&previous);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    printf(" then %d\n", caught);
  }
  work();
}

static void traps_floating_point(void) {
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
  work();
  printf("flags %d\n", fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
}

SCENARIOS(SCENARIO(sleeps_without_retrying), SCENARIO(relies_on_errno), SCENARIO(handles_sigprof),
          SCENARIO(handles_crashes), SCENARIO(has_tiny_signal_stack), SCENARIO(resets_all),
          SCENARIO(ignores_all), SCENARIO(blocks_all), SCENARIO(uses_every_real_time_signal),
          SCENARIO(traps_floating_point))
