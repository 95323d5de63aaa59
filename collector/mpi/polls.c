#include "mpi/polls.h"

#include <sys/resource.h>

// A gap between polls that is under both limits holds only the loop and the collector. The first suits a
// counter that runs about as fast as the core, and the second a slow one, as on Arm.
enum { BARE_GAP_CYCLES = 200, BARE_GAP_NS = 200, THOUSANDTHS = 1000 };

// A bare gap is at most this many times the stretch from a poll's end to the collector's next look at the
// clock.
enum { BARE_GAP_STRETCHES = 4 };

static ticks_t usual_bare_gap(void) {
  static ticks_t limit;
  if (UNLIKELY(!LOAD(limit))) {
    ticks_t by_time = clock_ticks_per_ms() * BARE_GAP_NS / NS_PER_MS + 1;
    ticks_t by_cycles = clock_uses_cycles ? BARE_GAP_CYCLES / ARCH_CYCLES_A_TICK + 1 : BARE_GAP_CYCLES;
    STORE(limit, by_time < by_cycles ? by_time : by_cycles);
  }
  return LOAD(limit);
}

// On a virtual machine the collector can run ten times slower for a while, so a longer gap is held against
// its present speed.
static bool is_bare(ticks_t gap, const struct call *call) {
  return gap < usual_bare_gap() || call->exit + gap / BARE_GAP_STRETCHES < clock_now();
}

// Half a millisecond: less than the turn that the scheduler gives to another thread.
static ticks_t long_stretch(void) {
  static ticks_t limit;
  if (UNLIKELY(!LOAD(limit)))
    STORE(limit, clock_ticks_per_ms() / 2);
  return LOAD(limit);
}

static struct cpu_use read_cpu_use(ticks_t now) {
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  return (struct cpu_use){now, clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw};
}

// Whether the thread spent nine tenths of a long gap ready to run, but without a CPU. Since the known use
// there was no other long gap or poll, so the CPU time that is missing was lost in this one.
RARE static bool was_preempted(const struct cpu_use *known, ticks_t gap, const struct call *call) {
  struct cpu_use now = read_cpu_use(call->enter);
  ticks_t ran = (now.cpu_ns - known->cpu_ns) / THOUSANDTHS * clock_ticks_per_ms() / THOUSANDTHS;
  return now.sleeps == known->sleeps && ran + gap - gap / 10 <= now.at - known->at;
}

// A thread that loses its CPU between two polls waits no less than one that loses it inside a poll. Telling
// that from work takes system calls, which only a loop that has polled for a long stretch can afford.
static void extend(struct polls *polls, struct call *call) {
  if (!polls->start)
    *polls = (struct polls){.start = call->enter, .last_exit = call->enter};
  ticks_t gap = call->enter - polls->last_exit;
  bool is_long = gap >= long_stretch();
  if (is_bare(gap, call) || (is_long && polls->known_use.at && was_preempted(&polls->known_use, gap, call)))
    call->enter = polls->last_exit;
  else if (is_long)
    polls->ticks_at_last_work = polls->ticks;
  polls->ticks += call->exit - call->enter;

  if (call->exit - polls->last_exit >= long_stretch())
    polls->known_use.at = 0;
  if (!polls->known_use.at && polls->ticks - polls->ticks_at_last_work >= long_stretch())
    polls->known_use = read_cpu_use(call->exit);
  polls->last_exit = call->exit;
}

void polls_note(struct call *call) {
  struct polls *polls = &call->mpi->polls;
  if (call->is_empty_poll) {
    extend(polls, call);
    return;
  }
  if ((HAS(call, flag) || HAS(call, outcount)) && call->enter > polls->start) {
    ticks_t span = call->enter - polls->start;
    uint32_t share = (uint32_t)(polls->ticks * THOUSANDTHS / span);
    call_add_part(call, (struct part){.kind = PART_POLLED, .peer = NO_RANK, .number = share, .value = span});
    call->longest_silence = span > call->longest_silence ? span : call->longest_silence;
  }
  polls->start = 0;
}
