// Ways of allocating that have broken heap profilers. `keep` allocates 60 MB that stay, and all that `churn`
// allocates is freed.
#include "scenario.h"

#include <dlfcn.h>
#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

enum { MB = 1000 * 1000, THREADS = 4 };

static __thread void *volatile kept;
static volatile int is_over;

FRAME static void keep(void) {
  for (int i = 0; i < 600; i++)
    memset(kept = malloc(100000), 1, 100000);
}

FRAME static void *churn(size_t size) {
  return kept = malloc(size);
}

FRAME static void *passing(size_t size) {
  return kept = calloc(size, 1);
}

static void check(int condition, const char *what) {
  if (!condition)
    printf("wrong: %s\n", what);
}

// Whatever the allocator answers, the plain run gets the same.
static void uses_every_function(void) {
  static volatile size_t too_much = SIZE_MAX / 2;
  for (size_t size = 1; size < 4 * MB; size *= 3) {
    void *aligned = NULL;
    errno = EDOM;
    check(posix_memalign(&aligned, 256, size) == 0 && (uintptr_t)aligned % 256 == 0, "posix_memalign");
    char *blocks[] = {aligned,
                      churn(size),
                      calloc(size, 1),
                      memalign(128, size),
                      aligned_alloc(64, size * 64),
                      valloc(size),
                      strdup("copied"),
                      realloc(NULL, size),
                      reallocarray(NULL, size, 2)};
    check(blocks[2][size - 1] == 0 && malloc_usable_size(blocks[1]) >= size, "contents");
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
      blocks[i][0] = 42;
      char *moved = realloc(blocks[i], size + 70000);
      check(moved[0] == 42, "realloc");
      free(moved);
    }
    printf("errno %d\n", errno);
  }
  void *unset = &unset;
  int error = posix_memalign(&unset, 3, 100);
  printf("refused: %d %d\n", error, unset == &unset);
  printf("overflow: %d\n", (kept = calloc(too_much, 4)) ? 0 : errno);
  printf("emptied: %d\n", realloc(churn(MB), 0) == NULL);
  free(NULL);
  keep();
}

// In the program's .preinit_array, it runs before any library's constructor.
static void *early_block, *constructed_block;

static void allocate_first(void) {
  early_block = realloc(calloc(1, MB), 2 * MB);
}
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = allocate_first;

__attribute__((constructor)) static void construct(void) {
  constructed_block = churn(MB);
}

__attribute__((destructor)) static void destroy(void) {
  free(early_block);
  free(constructed_block);
  free(malloc(MB));
}

static void allocates_before_main(void) {
  check(early_block && constructed_block, "before main");
  keep();
}

static void *churn_until_over(void *unused) {
  for (unsigned i = 0; !is_over; i++)
    free(churn(100U << i % 12));
  return unused;
}

static void forks_while_threads_allocate(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, churn_until_over, NULL);
  for (int i = 0; i < 30; i++) {
    void *inherited = churn(MB);
    pid_t child = fork();
    free(inherited);
    if (child == 0) {
      free(churn(MB));
      exit(7);
    }
    int status = 0;
    check(waitpid(child, &status, 0) == child && status == 7 << 8, "child");
  }
  is_over = 1;
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  keep();
}

static void *passed[2000];

static void *produce(void *unused) {
  for (size_t i = 0; i < sizeof passed / sizeof *passed; i++)
    __atomic_store_n(&passed[i], churn(50000), __ATOMIC_RELEASE);
  return unused;
}

static void free_at_thread_exit(void *block) {
  free(block);
  free(malloc(MB));
}

static void *consume(void *key) {
  for (size_t i = 0; i < sizeof passed / sizeof *passed; i++) {
    while (!__atomic_load_n(&passed[i], __ATOMIC_ACQUIRE))
      usleep(100);
    free(passed[i]);
  }
  pthread_setspecific(*(pthread_key_t *)key, churn(MB));
  return NULL;
}

// glibc makes this thread without the exported pthread_create, so the collector does not know it.
static void free_on_timer(union sigval block) {
  free(block.sival_ptr);
  free(malloc(MB));
  is_over = 1;
}

static void frees_on_other_threads(void) {
  pthread_t producer, consumer;
  pthread_key_t key;
  pthread_key_create(&key, free_at_thread_exit);
  pthread_create(&consumer, NULL, consume, &key);
  pthread_create(&producer, NULL, produce, NULL);
  pthread_join(producer, NULL);
  pthread_join(consumer, NULL);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_notify_function = free_on_timer,
                           .sigev_value.sival_ptr = churn(MB)};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
  while (!is_over)
    usleep(1000);
  keep();
}

static volatile sig_atomic_t handled;

static void allocate_in_handler(int signal) {
  static void *previous;
  free(previous);
  previous = ++handled < 1000 ? churn(70000) : NULL;
  (void)signal;
}

// It needs an allocator that a handler may enter at any moment.
static void allocates_in_a_signal_handler(void) {
  signal(SIGALRM, allocate_in_handler);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (unsigned i = 0; handled < 1000; i++)
    free(churn(100U << i % 12));
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  keep();
}

static void *keep_in_thread(void *unused) {
  keep();
  return unused;
}

static void allocate_at_a_peak(void) {
  kept = memset(churn(80 * MB), 1, 40 * MB);
  free(kept);
}

// The coroutine has a stack of 2 kB, above a pattern that shows any overflow.
static void allocates_on_small_stacks(void) {
  static ucontext_t caller, coroutine;
  static char memory[16384], pattern[sizeof memory - 2048];
  memset(memory, 7, sizeof memory);
  memset(pattern, 7, sizeof pattern);
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = memory + sizeof pattern, .ss_size = 2048};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, allocate_at_a_peak, 0);
  swapcontext(&caller, &coroutine);
  check(memcmp(memory, pattern, sizeof pattern) == 0, "stack overflow");

  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_create(&thread, &attributes, keep_in_thread, NULL);
  pthread_join(thread, NULL);
}

// Such a library calls the C library's malloc and free directly.
static void shares_blocks_with_a_deep_bound_library(void) {
  void *library = dlopen(arguments[2], RTLD_NOW | RTLD_DEEPBIND);
  void *(*allocate)(size_t) = dlsym(library, "allocate");
  void (*release)(void *) = dlsym(library, "release");
  mallopt(M_MMAP_THRESHOLD, 4 * MB);
  for (int i = 0; i < 1000; i++) {
    free(allocate(100000));
    release(memset(churn(100000), 1, 100000));
  }
  // Most of these are not sampled, and each address comes round again.
  static void *small[2000];
  for (int round = 0; round < 200; round++) {
    for (int i = 0; i < 2000; i++)
      small[i] = passing(200);
    for (int i = 0; i < 2000; i++)
      release(small[i]);
  }
  keep();
}

SCENARIOS(SCENARIO(uses_every_function), SCENARIO(allocates_before_main),
          SCENARIO(forks_while_threads_allocate), SCENARIO(frees_on_other_threads),
          SCENARIO(allocates_in_a_signal_handler), SCENARIO(allocates_on_small_stacks),
          SCENARIO(shares_blocks_with_a_deep_bound_library))
