// Feeds loops of empty polls, on a made-up clock, to the part that tells polling from work between polls.
#include <assert.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpi/polls.h"

enum { POLLS = 1000, POLL_NS = 50, AFTER_POLL_NS = 20, BEFORE_POLL_NS = 30 };

static uint64_t ticks_per_us;
static ticks_t now;
static uint64_t cpu_ns;
static long sleeps;
static struct mpi_thread thread;

bool clock_uses_cycles;
uint64_t clock_origin;

uint64_t clock_ticks_per_ms(void) {
  return 1000 * ticks_per_us;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  *time = (struct timespec){.tv_nsec = (long)(clock == CLOCK_THREAD_CPUTIME_ID ? cpu_ns : now)};
  return 0;
}

int getrusage(__rusage_who_t who, struct rusage *usage) {
  (void)who;
  usage->ru_nvcsw = sleeps;
  return 0;
}

static ticks_t pass(uint64_t ns) {
  cpu_ns += ns;
  now += ns * ticks_per_us / 1000;
  return now;
}

static uint64_t percent_polling(uint64_t work_ns, uint64_t slowdown) {
  thread.polls.start = 0;
  now = 1;
  for (int poll = 0; poll < POLLS; poll++) {
    struct call call = {.mpi = &thread, .is_empty_poll = true};
    call.enter = pass(slowdown * (work_ns + BEFORE_POLL_NS));
    call.exit = pass(slowdown * POLL_NS);
    pass(slowdown * AFTER_POLL_NS);
    polls_note(&call);
  }
  return 100 * thread.polls.ticks / (thread.polls.last_exit - thread.polls.start);
}

enum pause { WORKS, SLEEPS, LOSES_CPU, WORKS_AND_LOSES_CPU };

// A bare loop that pauses for 2 ms after each 1 ms. Halfway to each pause it loses its CPU for 5 ms in a
// poll.
static uint64_t percent_polling_with(enum pause pause) {
  enum { POLLS_PER_MS = 10000 };
  thread.polls.start = 0;
  now = 1;
  for (int poll = 1; poll <= 10 * POLLS_PER_MS; poll++) {
    if (poll % POLLS_PER_MS == 0) {
      pass(2 * NS_PER_MS);
      cpu_ns -= pause == WORKS ? 0 : pause == WORKS_AND_LOSES_CPU ? NS_PER_MS : 2 * NS_PER_MS;
      sleeps += pause == SLEEPS;
    }
    struct call call = {.mpi = &thread, .is_empty_poll = true, .enter = pass(BEFORE_POLL_NS)};
    if (poll % POLLS_PER_MS == POLLS_PER_MS / 2)
      now += clock_ticks_per_ms() * 5;
    call.exit = pass(POLL_NS);
    pass(AFTER_POLL_NS);
    polls_note(&call);
  }
  return 100 * thread.polls.ticks / (thread.polls.last_exit - thread.polls.start);
}

// The collector reads the counter's rate once a process.
int main(void) {
  pid_t child = fork();
  ticks_per_us = child ? 2100 : 100;
  for (uint64_t slowdown = 1; slowdown <= 15; slowdown++) {
    assert(percent_polling(0, slowdown) == 100);
    assert(percent_polling(300, slowdown) == 12);
  }
  assert(percent_polling_with(LOSES_CPU) == 100);
  assert(percent_polling_with(WORKS) == 74);
  assert(percent_polling_with(SLEEPS) == 74);
  assert(percent_polling_with(WORKS_AND_LOSES_CPU) == 74);
  int status = 0;
  return child && (wait(&status) != child || status) ? EXIT_FAILURE : EXIT_SUCCESS;
}
