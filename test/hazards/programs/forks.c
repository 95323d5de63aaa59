// Children that are forked without exec. In each scenario one recorded process calls `work`, once.
#include "scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

// Long enough for a child to get the collector's thread.
FRAME static void warm_up(void) {
  burn(0.03);
}

static void await(pid_t child) {
  int status = 0;
  waitpid(child, &status, __WALL);
  printf("child %#x\n", status);
}

static void in_child(void (*task)(void)) {
  pid_t child = fork();
  if (child == 0) {
    task();
    _exit(0);
  }
  await(child);
}

static void works_in_a_child(void) {
  warm_up();
  in_child(work);
}

static void *work_on_thread(void *unused) {
  work();
  return unused;
}

static void make_thread(void *(*routine)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // That of the collector's thread, whose stack glibc would hand out again.
  pthread_attr_setstacksize(&attributes, 256 * 1024);
  pthread_create(&thread, &attributes, routine, NULL);
  pthread_join(thread, NULL);
}

static void make_threads_and_exit(void) {
  warm_up();
  make_thread(work_on_thread);
  exit(0);
}

static void makes_threads_in_a_child(void) {
  in_child(make_threads_and_exit);
}

// The child's only thread ends by returning.
static void *fork_and_return(void *unused) {
  pid_t child = fork();
  if (child == 0)
    work();
  else
    await(child);
  return unused;
}

static void forks_on_a_thread(void) {
  make_thread(fork_and_return);
}

static volatile pid_t forked_in_handler = -1;

static void fork_in_handler(int number) {
  (void)number;
  forked_in_handler = fork();
}

static void forks_in_a_handler(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fork_in_handler, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
  if (forked_in_handler == 0) {
    work();
    _exit(0);
  }
  await(forked_in_handler);
}

static void forks_10000(void) {
  int failures = 0;
  for (int i = 0; i < 10000; i++) {
    int status = 0;
    if (fork() == 0)
      _exit(7);
    failures += wait(&status) < 0 || status != 7 << 8;
  }
  printf("%d failures\n", failures);
  work();
}

static long mapped_pages(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%ld", &pages) != 1)
    abort();
  fclose(file);
  return pages;
}

// Each generation but the first ends at once. The pipe tells the first that the last has.
static void has_500_generations(void) {
  int ends[2];
  long pages = mapped_pages();
  if (pipe(ends) != 0 || fork() != 0) {
    close(ends[1]);
    printf("read %zd\n", read(ends[0], &pages, 1));
    work();
    return;
  }
  for (int generation = 0; generation < 500; generation++)
    if (fork() != 0)
      _exit(0);
  printf("has grown by %ld times 16 MB\n", (mapped_pages() - pages) * getpagesize() >> 24);
  _exit(0);
}

#ifdef OWN_ALLOCATOR
// As if a thread that the fork left behind held the allocator's lock.
static volatile int is_locked;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    __libc_free(void *);

static void check_lock(void) {
  if (is_locked)
    syscall(SYS_exit_group, 99);
}

void *malloc(size_t size) {
  check_lock();
  return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
  check_lock();
  return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
  check_lock();
  return __libc_realloc(block, size);
}

void free(void *block) {
  check_lock();
  __libc_free(block);
}

static void lock_allocator(void) {
  is_locked = 1;
}

// Before the collector has registered its own handlers.
static void register_first(void) {
  pthread_atfork(NULL, NULL, lock_allocator);
}

__attribute__((section(".preinit_array"))) void (*const early)(void) = register_first;
#endif

// The daemon has a pipe for its standard streams, works, and closes them. Its parent must then see the end
// of that pipe, while the daemon lives on.
static void starts_a_daemon(void) {
  int output[2];
  int life[2];
  int death[2];
  char byte = 0;
  if (pipe(output) != 0 || pipe(life) != 0 || pipe(death) != 0)
    abort();
  pid_t child = fork();
  if (child == 0) {
    setsid();
    if (fork() != 0)
      _exit(0);
    close(life[1]);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
      dup2(output[1], stream);
    work();
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
      close(stream);
    close(output[1]);
    _exit((int)read(life[0], &byte, 1));
  }
  await(child);
  close(output[1]);
  close(death[1]);
  printf("read %zd\n", read(output[0], &byte, 1));
  close(life[1]);
  printf("read %zd\n", read(death[0], &byte, 1));
}

static void reuse_descriptors(void) {
  warm_up();
  usleep(50000);
  for (int number = 0; number < 1024; number++)
    close(number);
  int own = open("own-file", O_CREAT | O_RDWR | O_TRUNC, 0600);
  for (int number = 1; number < 1000; number++)
    dup2(own, number);
  work();
  _exit(own + (lseek(own, 0, SEEK_END) != 0));
}

static void reuses_descriptors_in_a_child(void) {
  in_child(reuse_descriptors);
}

// It succeeds only in a process of one thread.
static void unshare_memory(void) {
  poll(NULL, 0, 80);
  _exit(syscall(SYS_unshare, CLONE_VM) == 0 ? 0 : errno);
}

static void has_one_thread_in_a_new_child(void) {
  in_child(unshare_memory);
  work();
}

static void unshare_midway(void) {
  warm_up();
  usleep(50000);
  printf("unshare %d\n", unshare(CLONE_NEWUSER | CLONE_NEWNS));
  work();
}

static void unshares_in_a_working_child(void) {
  in_child(unshare_midway);
}

static void survive_sigterm(void) {
  warm_up();
  raise(SIGTERM);
  printf("pid %d\n", getpid());
}

static void forks_into_a_pid_namespace(void) {
  printf("unshare %d\n", unshare(CLONE_NEWUSER | CLONE_NEWPID));
  in_child(survive_sigterm);
  work();
}

static int run_cloned(void *unused) {
  (void)unused;
  burn(0.06);
  _exit(5);
}

static void clones_and_vforks(void) {
  static char stack[1 << 16];
  await(clone(run_cloned, stack + sizeof stack, SIGCHLD, NULL));
  pid_t child = vfork();
  if (child == 0)
    run_cloned(NULL);
  await(child);
  work();
}

static void exec_with_all_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  execl("/no/such/program", "program", NULL);
  work();
  execle("/bin/grep", "grep", "SigBlk", "/proc/self/status", NULL, (char *[]){NULL});
}

static void execs_from_a_working_child(void) {
  in_child(exec_with_all_blocked);
}

static char *volatile kept;

FRAME static void parents_block(void) {
  memset(kept = malloc(64 << 20), 1, 64 << 20);
}

FRAME static void childs_block(void) {
  free(kept);
  memset(kept = malloc(32 << 20), 1, 32 << 20);
  work();
}

static void allocates_before_and_after(void) {
  parents_block();
  in_child(childs_block);
}

static void run_region(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  work();
}

// libgomp's threads don't survive a fork, so the parent's team has one.
static void uses_openmp_before_and_after(void) {
#pragma omp parallel num_threads(1)
  warm_up();
  in_child(run_region);
}

static pid_t start_worker_that_rests(void) {
  int ready[2];
  char byte = 0;
  pid_t child = pipe(ready) == 0 ? fork() : -1;
  if (child == 0) {
    work();
    close(ready[1]);
    pause();
  }
  close(ready[1]);
  printf("read %zd\n", read(ready[0], &byte, 1));
  return child;
}

// The signal is the second argument. With a third, another process sends it.
static void ends_a_worker(void) {
  pid_t worker = start_worker_that_rests();
  usleep(atoi(arguments[2]) == SIGKILL ? 600000 : 0);
  if (!arguments[3])
    kill(worker, atoi(arguments[2]));
  else if (fork() == 0)
    _exit(kill(worker, atoi(arguments[2])));
  await(worker);
}

// The signal comes while the collector writes the worker's exit.
static void dismisses_and_ends_workers(void) {
  for (int round = 0; round < 5; round++) {
    int ready[2];
    char byte = 0;
    pid_t child = pipe(ready) == 0 ? fork() : -1;
    if (child == 0) {
      burn(0.06);
      _exit(write(ready[1], "", 1) != 1);
    }
    if (read(ready[0], &byte, 1) == 1 && usleep(100 * round) == 0)
      kill(child, SIGTERM);
    wait(NULL);
  }
  work();
}

FRAME static void nap(void) {
  printf("a bad length gives %d\n", nanosleep((void *)8, NULL) == -1 && errno == EFAULT);
  usleep(600000);
}

static void sleeps_in_a_child(void) {
  in_child(nap);
}

SCENARIOS(SCENARIO(sleeps_in_a_child), SCENARIO(dismisses_and_ends_workers), SCENARIO(works_in_a_child),
          SCENARIO(makes_threads_in_a_child), SCENARIO(forks_on_a_thread), SCENARIO(forks_in_a_handler),
          SCENARIO(forks_10000), SCENARIO(has_500_generations), SCENARIO(starts_a_daemon),
          SCENARIO(reuses_descriptors_in_a_child), SCENARIO(has_one_thread_in_a_new_child),
          SCENARIO(unshares_in_a_working_child), SCENARIO(forks_into_a_pid_namespace),
          SCENARIO(clones_and_vforks), SCENARIO(execs_from_a_working_child),
          SCENARIO(allocates_before_and_after), SCENARIO(uses_openmp_before_and_after),
          SCENARIO(ends_a_worker))
