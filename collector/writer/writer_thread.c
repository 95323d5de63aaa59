// A forked child starts its writer from a signal handler, perhaps while a thread that did not survive the
// fork holds the allocator's lock. pthread_create allocates and takes locks, so the child calls clone itself.
//
// The thread still needs glibc's descriptor and thread-local variables, such as errno. It takes over those of
// the parent's writer, of which the child has a copy. They lie at the top of that thread's stack. glibc would
// give a stack of its own making to the child's next thread, so the stack is the collector's.
#include "writer/writer_thread.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>

#include "arch.h"
#include "core/futex.h"
#include "core/memory.h"
#include "core/own_thread.h"
#include "core/settings.h"
#include "loader/lookup.h"

enum { STACK_SIZE = 256 * 1024 };

static pthread_t thread;

// The stack, and above it glibc's data for the thread.
static char *memory;
static size_t memory_size;
static uintptr_t thread_pointer; // 0 unless that data has been set up

RESET_BY_FORK static pid_t cloned_tid; // a futex, which the kernel clears when the thread has ended

// ThreadSanitizer keeps state for each thread, and allows a child no new ones.
static void allocate_memory(void) {
  void (*measure)(size_t *, size_t *) = lookup_from(_r_debug.r_map, "_dl_get_tls_static_info").address;
  if (!measure || lookup_from(_r_debug.r_map, "__tsan_init").address)
    return;
  size_t size = 0;
  size_t alignment = 0;
  measure(&size, &alignment);
  size_t page_size = (size_t)getpagesize();
  memory_size = STACK_SIZE + pages_round_up(size + 2 * alignment) + page_size;
  char *pages = pages_allocate(page_size + memory_size);
  if (pages)
    syscall(SYS_mprotect, pages, page_size, PROT_NONE);
  memory = pages ? pages + page_size : NULL;
}

static int create_by_glibc(void *(*routine)(void *)) {
  thread_pointer = 0;
  if (!memory)
    allocate_memory();
  int error = own_thread_create(&thread, routine, memory, memory ? memory_size : STACK_SIZE);
  if (error == EINVAL) // the program's thread-local data does not fit in so small a stack
    return own_thread_create(&thread, routine, NULL, 0);
  if (!error && memory)
    thread_pointer = (uintptr_t)thread + (arch_thread_pointer() - (uintptr_t)pthread_self());
  return error;
}

static int run_cloned(void *routine) {
  ((void *(*)(void *))routine)(NULL);
  return 0;
}

static int create_by_clone(void *(*routine)(void *)) {
  const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                    CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  int saved_errno = errno;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  masks_set(SIG_SETMASK, &all, &previous);
  int tid = clone(run_cloned, memory + STACK_SIZE, flags, (void *)routine, &cloned_tid,
                  (void *)thread_pointer, &cloned_tid);
  int error = tid < 0 ? errno : 0;
  masks_set(SIG_SETMASK, &previous, NULL);
  errno = saved_errno;
  return error;
}

int writer_thread_create(void *(*routine)(void *)) {
  return settings.forked_by ? create_by_clone(routine) : create_by_glibc(routine);
}

bool writer_thread_can_follow_fork(void) {
  return thread_pointer != 0;
}

void writer_thread_join(void) {
  if (!settings.forked_by) {
    NEXT(pthread_join)(thread, NULL);
    return;
  }
  for (pid_t tid = 0; (tid = LOAD(cloned_tid));)
    syscall(SYS_futex, &cloned_tid, FUTEX_WAIT, tid, NULL, NULL, 0);
}

void writer_thread_detach(void) {
  if (!settings.forked_by)
    NEXT(pthread_detach)(pthread_self());
}
