// STREAM's triad, a[i] = b[i] + s * c[i], in a process on each core. A store first reads its cache line, so
// an element moves 32 bytes, as the models of loops count too. STREAM itself would say 24.
#include "starter/bandwidth.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "core/clock.h"
#include "machine/node_kind.h"

enum { MAX_CPUS = 8192, CPU_SETS = MAX_CPUS / CPU_SETSIZE };

// All cores count in the same windows of time, and the best window stands: a neighbour can only lower one.
enum { WINDOWS = 5, WINDOW_MS = 100 };

// The arrays are this many times the last cache, and at least the least size.
enum { TIMES_THE_CACHE = 6, LEAST_BYTES = 48 << 20, UNKNOWN_CACHE_BYTES = 64 << 20 };

typedef double pair_t __attribute__((vector_size(16)));
enum { BLOCK_PAIRS = 8192, BLOCK_BYTES = BLOCK_PAIRS * sizeof(pair_t), ARRAYS = 3, TRANSFERS = 4 };

struct tally {
  uint64_t start_ns;
  uint64_t bytes[WINDOWS], cpu_ns[WINDOWS];
};

struct figure {
  uint64_t megabytes_a_second;
  // Of the cores' time. Other programs had the rest.
  uint64_t own_percent;
};

// The first of each core's CPUs that this process may use. Returns their number.
static unsigned choose_cpus(unsigned cpus[MAX_CPUS]) {
  static bool is_taken[MAX_CPUS];
  cpu_set_t allowed[CPU_SETS] = {0};
  sched_getaffinity(0, sizeof allowed, allowed);
  unsigned count = 0;
  for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
    if (!CPU_ISSET_S(cpu, sizeof allowed, allowed))
      continue;
    char siblings[LONGEST_CPU_LIST];
    cpu_file(cpu, "topology/thread_siblings_list", siblings);
    unsigned long core = siblings[0] ? strtoul(siblings, NULL, 10) % MAX_CPUS : cpu;
    if (!is_taken[core])
      cpus[count++] = cpu;
    is_taken[core] = true;
  }
  return count;
}

static void wait_for_end_of(int pipe) {
  char nothing = 0;
  while (read(pipe, &nothing, 1) > 0) {
  }
}

// Closes `ready` when its arrays are filled, and starts when `go` ends.
static _Noreturn void stream(unsigned cpu, size_t bytes, int ready, int go, struct tally *tally) {
  cpu_set_t own[CPU_SETS] = {0};
  CPU_SET_S(cpu, sizeof own, own);
  size_t blocks = bytes / ARRAYS / BLOCK_BYTES;
  // A few lines apart, so that the three don't fall in the same sets of the caches.
  size_t length = blocks * BLOCK_PAIRS + 68;
  pair_t *a = malloc(ARRAYS * length * sizeof *a);
  if (sched_setaffinity(0, sizeof own, own) != 0 || !a)
    _exit(1);
  for (size_t i = 0; i < ARRAYS * length; i++)
    a[i] = (pair_t){1, 2};
  close(ready);
  wait_for_end_of(go);

  const pair_t *b = a + length, *c = b + length;
  uint64_t current = 0, cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  for (size_t block = 0;; block = (block + 1) % blocks) {
    for (size_t i = block * BLOCK_PAIRS; i < (block + 1) * BLOCK_PAIRS; i += 2) {
      a[i] = b[i] + 3 * c[i];
      a[i + 1] = b[i + 1] + 3 * c[i + 1];
    }
    __asm__ volatile("" : : "r"(a) : "memory");
    uint64_t window = (clock_ns(CLOCK_MONOTONIC) - tally->start_ns) / (WINDOW_MS * NS_PER_MS);
    if (window != current) {
      uint64_t cpu_now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
      __atomic_add_fetch(&tally->cpu_ns[current], cpu_now - cpu_before, __ATOMIC_RELAXED);
      cpu_before = cpu_now;
      current = window;
    }
    if (window >= WINDOWS)
      _exit(0);
    __atomic_add_fetch(&tally->bytes[window], (uint64_t)TRANSFERS * BLOCK_BYTES, __ATOMIC_RELAXED);
  }
}

// Zeros if a process could not be started, or was killed.
static struct figure run_streams(const unsigned *cpus, unsigned count, size_t bytes_each) {
  struct tally *tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int ready[2], go[2];
  if (tally == MAP_FAILED || pipe(ready) != 0 || pipe(go) != 0)
    return (struct figure){0};
  for (unsigned i = 0; i < count; i++) {
    if (fork() == 0) {
      close(go[1]);
      stream(cpus[i], bytes_each < LEAST_BYTES ? LEAST_BYTES : bytes_each, ready[1], go[0], tally);
    }
  }
  close(ready[1]);
  wait_for_end_of(ready[0]);
  tally->start_ns = clock_ns(CLOCK_MONOTONIC);
  close(go[1]);
  unsigned finished = 0;
  for (int status = 0; wait(&status) > 0;)
    finished += status == 0;
  if (finished != count)
    return (struct figure){0};
  int best = 0;
  for (int i = 1; i < WINDOWS; i++)
    best = tally->bytes[i] > tally->bytes[best] ? i : best;
  uint64_t window_ns = WINDOW_MS * NS_PER_MS;
  return (struct figure){tally->bytes[best] * 1000 / window_ns,
                         tally->cpu_ns[best] * 100 / window_ns / count};
}

int measure_bandwidth(void) {
  static unsigned cpus[MAX_CPUS];
  unsigned cores = choose_cpus(cpus);
  char text[LONGEST_CPU_LIST];
  unsigned threads = count_cpu_list(cpu_file(cpus[0], "topology/thread_siblings_list", text));
  threads += threads == 0;

  struct data_cache caches[MAX_CACHES];
  unsigned levels = find_data_caches(cpus[0], caches);
  struct data_cache last = levels ? caches[levels - 1] : (struct data_cache){.bytes = UNKNOWN_CACHE_BYTES};
  unsigned sharers = last.sharing_cpus / threads < cores ? last.sharing_cpus / threads : cores;
  size_t bytes = TIMES_THE_CACHE * last.bytes;

  signal(SIGCHLD, SIG_DFL);
  if (!cores)
    return 1;
  struct figure one = run_streams(cpus, 1, bytes), all = one;
  if (one.megabytes_a_second && cores > 1)
    all = run_streams(cpus, cores, bytes / (sharers ? sharers : 1));
  if (!all.megabytes_a_second)
    return 1;
  name_node_kind(text);
  printf("%s %u %u %lu %lu %lu\n", text, cores, count_online_cpus() / threads, one.megabytes_a_second,
         all.megabytes_a_second, one.own_percent < all.own_percent ? one.own_percent : all.own_percent);
  return 0;
}
