// What the models of loops need to know of the node: its processor, its caches, what a few instructions cost
// on it, and the memory bandwidth that `ranklens bandwidth` found earlier on a node of its kind.
#include <sched.h>
#include <sys/prctl.h>

#include "core/compiler.h"
#include "core/subsystem.h"
#include "machine/instruction_times.h"
#include "machine/node_kind.h"
#include "writer/buffer.h"

#define ORDER_OF_PROCESSOR 44

#define RECORD_PROCESSOR ((enum record_kind)204)
#define RECORD_BANDWIDTH ((enum record_kind)205)
#define RECORD_INSTRUCTION_TIMES ((enum record_kind)206)

// Words such as AuthenticAMD-25-1-128:64:21000:310000, which are a kind of node, the cores that were
// measured, and the MB/s of one core and of all. Copied, since the program may change its environment.
static char bandwidths[4096];

static void prepare(void) {
  const char *text = getenv("RANKLENS_BANDWIDTH");
  snprintf(bandwidths, sizeof bandwidths, "%s", text ? text : "");
}

// The widest vectors that both the processor and the kernel support.
static unsigned vector_bits(void) {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128;
#else
  enum { GET_VECTOR_LENGTH = 51, VECTOR_LENGTH_MASK = 0xffff };
  int bytes = prctl(GET_VECTOR_LENGTH, 0L, 0L, 0L, 0L);
  return bytes < 0 ? 128 : 8 * (unsigned)(bytes & VECTOR_LENGTH_MASK);
#endif
}

static void write_processor(struct buffer *facts) {
  struct processor_name name = name_processor();
  struct data_cache caches[MAX_CACHES];
  int cpu = sched_getcpu();
  unsigned count = find_data_caches(cpu < 0 ? 0 : (unsigned)cpu, caches);
  size_t mark = record_begin(facts, RECORD_PROCESSOR);
  buffer_text(facts, name.vendor);
  buffer_number(facts, name.family);
  buffer_number(facts, name.model);
  buffer_number(facts, vector_bits());
  buffer_number(facts, count);
  for (unsigned i = 0; i < count; i++) {
    buffer_number(facts, caches[i].level);
    buffer_number(facts, caches[i].bytes);
    buffer_number(facts, caches[i].sharing_cpus);
  }
  record_end(facts, mark);
}

// Of the measurements of this kind of node, the one with the most cores.
static void write_bandwidth(struct buffer *facts) {
  enum { FIGURES = 3, MOST_DIGITS = 9 };
  if (!bandwidths[0])
    return;
  char kind[LONGEST_KIND];
  name_node_kind(kind);
  uint64_t best[FIGURES] = {0};
  char copy[sizeof bandwidths]; // a forked child reads them again
  char *words = memcpy(copy, bandwidths, sizeof copy);
  for (char *word; (word = strsep(&words, " "));) {
    if (strcmp(strsep(&word, ":"), kind) != 0)
      continue;
    uint64_t figures[FIGURES] = {0};
    for (int i = 0; i < FIGURES && word; i++) {
      const char *digits = strsep(&word, ":");
      if (strlen(digits) <= MOST_DIGITS && !digits[strspn(digits, "0123456789")])
        figures[i] = strtoull(digits, NULL, 10);
    }
    if (figures[0] > best[0] && figures[1] && figures[2])
      memcpy(best, figures, sizeof best);
  }
  if (best[0])
    record_numbers(facts, RECORD_BANDWIDTH, best, FIGURES);
}

// A core that was idle starts slowly, so instructions are timed again in turns 2, 4 and 8. Readers keep the
// shortest times.
static void begin_turn(const struct turn *turn) {
  enum { LAST_TIMED_TURN = 8 };
  RESET_BY_FORK static unsigned turns;
  if (turns == LAST_TIMED_TURN)
    return;
  if (++turns == 1) {
    write_processor(turn->facts);
    write_bandwidth(turn->facts);
  }
  uint64_t picoseconds[TIMED_INSTRUCTIONS];
  if ((turns & (turns - 1)) == 0 && time_instructions(picoseconds))
    record_numbers(turn->facts, RECORD_INSTRUCTION_TIMES, picoseconds, TIMED_INSTRUCTIONS);
}

SUBSYSTEM(ORDER_OF_PROCESSOR, .prepare = prepare, .begin_turn = begin_turn);
