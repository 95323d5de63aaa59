// Programs whose allocations are known. The tests name each function's bytes.
#include <malloc.h>

#include "../../hazards/programs/scenario.h"

enum { MB = 1000 * 1000, SITE_BYTES = 52 * MB, THREADS = 4 };

static __thread void *volatile kept;

static inline __attribute__((always_inline)) void *touched(void *block, size_t size) {
  kept = block;
  return memset(kept, 1, size);
}

FRAME static void *helper(size_t size) {
  return touched(malloc(size), size);
}

#define SITE(name, expression)                                                                               \
  FRAME __attribute__((no_icf)) static void *name(size_t size) {                                             \
    return expression;                                                                                       \
  }

static void *aligned_by_posix(size_t size) {
  void *block = NULL;
  return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

SITE(tiny, touched(malloc(size), size))
SITE(small, touched(calloc(size / 8, 8), size))
SITE(medium, touched(aligned_by_posix(size), size))
SITE(large, touched(aligned_alloc(64, size), size))
SITE(huge, touched(memalign(4096, size), size))
SITE(first_twin, helper(size))
SITE(second_twin, helper(size))
SITE(scratch, touched(malloc(size), size))
SITE(untouched, kept = malloc(size))
SITE(partly_touched, touched(malloc(size), size / 10))
SITE(earlier, touched(malloc(size), size))
SITE(later, touched(malloc(size), size))
SITE(leak, touched(malloc(size), size))

// Every site holds SITE_BYTES in the end, summed over `share` callers, amid far more that comes and goes.
static void *fill_sites(void *share) {
  size_t steps = SITE_BYTES / 40 / (size_t)share;
  for (size_t step = 1; step <= steps; step++) {
    tiny(40);
    free(scratch(step % 4 ? 40 : 1000));
    if (step % 25 == 0) {
      small(1000);
      first_twin(1000);
      second_twin(1000);
    }
    if (step % 500 == 0)
      medium(20000);
    if (step % 12500 == 0)
      large(500000);
  }
  return huge(SITE_BYTES / (size_t)share);
}

static void one_thread(void) {
  fill_sites((void *)1);
}

static void many_threads(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, fill_sites, (void *)THREADS);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

// The peak lasts no time at all, and the end looks different.
static void has_a_brief_peak(void) {
  untouched(300 * MB);
  partly_touched(600 * MB);
  free(earlier(70 * MB));
  void *first = later(60 * MB);
  void *second = huge(55 * MB);
  free(first);
  free(second);
  leak(10 * MB);
}

// As with a banded matrix that is stored whole.
FRAME static void reads_what_it_never_wrote(void) {
  volatile char *matrix = kept = calloc(400, MB);
  memset(kept, 1, 60 * MB);
  later(55 * MB);
  for (size_t i = 0; i < 400 * MB; i += 1000)
    (void)matrix[i];
  free(earlier(MB));
}

FRAME static void grows_by_realloc(void) {
  char *block = NULL;
  for (size_t size = 1000; size <= 64 * MB; size *= 2)
    block = touched(realloc(block, size), size);
  static volatile size_t too_much = (size_t)1 << 60;
  printf("%d\n", realloc(block, too_much) == NULL && errno == ENOMEM);
}

FRAME static void reuses_and_refaults(void) {
  mallopt(M_MMAP_THRESHOLD, 4 * MB);
  mallopt(M_TRIM_THRESHOLD, 100 * MB);
  for (int step = 0; step < 20; step++) {
    free(scratch(MB));
    free(huge(8 * MB));
  }
}

// As fast as it can, until something kills it. The bound is for when nothing does.
static void leaks_until_killed(void) {
  for (int step = 0; step < 500; step++)
    leak(2 * MB);
}

static void leaks_and_is_killed(void) {
  for (int step = 0; step < 150; step++)
    leak(2 * MB);
  usleep(300 * 1000);
  raise(SIGKILL);
}

static void leaks_until_refused(void) {
  for (int step = 0; step < 100 && untouched(50 * MB); step++) {
  }
}

// What it frees at the end lets the collector write.
static void leaks_little_until_refused(void) {
  void *reserve = malloc(50 * MB);
  while (untouched(1000)) {
  }
  free(kept = reserve);
}

// Each path through these has its own frames, so there are 2^14 of them.
#define FORK(name, next)                                                                                     \
  FRAME __attribute__((no_icf)) static void name(void) {                                                     \
    next();                                                                                                  \
    next();                                                                                                  \
  }
FRAME static void leaf(void) {
  untouched(70000);
}
FORK(fork1, leaf)
FORK(fork2, fork1)
FORK(fork3, fork2)
FORK(fork4, fork3)
FORK(fork5, fork4)
FORK(fork6, fork5)
FORK(fork7, fork6)
FORK(fork8, fork7)
FORK(fork9, fork8)
FORK(fork10, fork9)
FORK(fork11, fork10)
FORK(fork12, fork11)
FORK(fork13, fork12)
FORK(has_too_many_paths, fork13)

FRAME static void branch(int depth) {
  if (depth == 0) {
    small(800);
    return;
  }
  branch(depth - 1);
  branch(depth - 1);
}

static void builds_a_tree(void) {
  branch(16);
}

FRAME static void only_churns(void) {
  FOR_CPU_SECONDS(0.3) {
    for (int i = 0; i < 10000; i++)
      free(kept = malloc(2000));
  }
}

SCENARIOS(SCENARIO(one_thread), SCENARIO(many_threads), SCENARIO(has_a_brief_peak),
          SCENARIO(grows_by_realloc), SCENARIO(reuses_and_refaults), SCENARIO(leaks_until_killed),
          SCENARIO(leaks_and_is_killed), SCENARIO(leaks_until_refused), SCENARIO(leaks_little_until_refused),
          SCENARIO(has_too_many_paths), SCENARIO(builds_a_tree), SCENARIO(only_churns),
          SCENARIO(reads_what_it_never_wrote))
