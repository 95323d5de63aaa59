#include "scenario.h"

static void calls_underscore_exit(void) {
  work();
  _exit(7);
}

static void calls_quick_exit(void) {
  work();
  quick_exit(8);
}

static void aborts(void) {
  work();
  abort();
}

FRAME static void store_through(volatile int *pointer) {
  *pointer = 1;
}

static void crashes(void) {
  work();
  store_through((int *)arguments[2]);
}

FRAME static int descend(volatile char *above) {
  volatile char here[1024];
  here[0] = above[0];
  return above == (char *)arguments[2] ? 0 : descend(here) + here[0];
}

static void overflows_its_stack(void) {
  work();
  printf("%d\n", descend(arguments[0]));
}

static void report_and_raise(int number) {
  puts("handler");
  signal(number, SIG_DFL);
  raise(number);
}

static void crashes_with_a_handler(void) {
  signal(SIGSEGV, report_and_raise);
  crashes();
}

static void is_terminated(void) {
  work();
  kill(getpid(), SIGTERM);
}

static void is_terminated_in_sigsuspend(void) {
  sigset_t all, previous;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &previous);
  is_terminated();
  puts("still blocked");
  sigsuspend(&previous);
}

static void counts_its_time(void) {
  for (;;) {
    burn(0.0005);
    usleep(50000);
    puts("50 ms");
  }
}

SCENARIOS(SCENARIO(calls_underscore_exit), SCENARIO(calls_quick_exit), SCENARIO(aborts), SCENARIO(crashes),
          SCENARIO(overflows_its_stack), SCENARIO(crashes_with_a_handler), SCENARIO(is_terminated),
          SCENARIO(is_terminated_in_sigsuspend), SCENARIO(counts_its_time))
