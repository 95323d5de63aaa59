// The waits that signals/restart.h restarts, but for sockets (socket_waits.c) and signals (masks.c).
#undef _FORTIFY_SOURCE // which would define some of these inline
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <unistd.h>

#include "core/process.h"
#include "signals/restart.h"
#include "unwind/safe_read.h"

static const uint64_t long_sleep_ns = 20 * NS_PER_MS;

// The kernel writes what is left of a cut sleep to `left`, which may be `length` itself.
static const struct timespec *sleep_rest(const struct wait *wait, const struct timespec *length,
                                         const struct timespec *left, struct timespec *rest) {
  return left ? left : wait_rest(wait, length, rest);
}

static int sleep_on(const struct wait *wait, struct timespec length, struct timespec *left) {
  struct timespec rest;
  return nanosleep(wait_rest(wait, &length, &rest), left);
}

// Only the writer sees where a thread sleeps, and a forked child that hardly computes would never get one.
// The kernel may yet refuse `length`, so it is read with care.
static void note_sleep(const struct timespec *length, const clockid_t *absolute_on) {
  struct timespec copy;
  int saved_errno = errno;
  if (UNLIKELY(process_lacks_writer()) && safe_read(&copy, (uintptr_t)length, sizeof copy)) {
    uint64_t ns = (uint64_t)copy.tv_sec * NS_PER_SECOND + (uint64_t)copy.tv_nsec;
    if (ns >= (absolute_on ? clock_ns(*absolute_on) : 0) + long_sleep_ns)
      process_need_writer();
  }
  errno = saved_errno;
}

static struct wait begin_sleep_of(const struct timespec *length, bool is_timed) {
  note_sleep(length, NULL);
  return wait_begin(is_timed);
}

static struct wait begin_sleep_of_ns(uint64_t ns) {
  if (ns >= long_sleep_ns)
    process_need_writer();
  return wait_begin(true);
}

// Python sleeps like this before 3.11.
static struct wait begin_select(int count, const struct timeval *limit) {
  struct timeval copy;
  int saved_errno = errno;
  if (count == 0 && UNLIKELY(process_lacks_writer()) && safe_read(&copy, (uintptr_t)limit, sizeof copy))
    note_sleep(&(struct timespec){copy.tv_sec, copy.tv_usec * 1000}, NULL);
  errno = saved_errno;
  return wait_begin(false);
}

// The time of day may be set during a sleep of a given length, which ignores that.
static struct wait begin_sleep(clockid_t clock, int flags, const struct timespec *length) {
  note_sleep(length, flags & TIMER_ABSTIME ? &clock : NULL);
  return wait_begin_on(clock == CLOCK_REALTIME ? CLOCK_MONOTONIC : clock, !(flags & TIMER_ABSTIME));
}

static unsigned sleep_seconds_on(const struct wait *wait, unsigned seconds) {
  struct timespec left = {0};
  return sleep_on(wait, (struct timespec){seconds, 0}, &left) == 0 ? 0 : (unsigned)left.tv_sec;
}

struct aio_context;
struct aio_event;

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for what _FORTIFY_SOURCE calls
RESTARTED(int, poll, (struct pollfd *polled, nfds_t count, int limit), (polled, count, limit), limit > 0,
          next(polled, count, wait_rest_ms(&wait, limit)))
RESTARTED(int, __poll_chk, (struct pollfd *polled, nfds_t count, int limit, size_t size),
          (polled, count, limit, size), limit > 0, next(polled, count, wait_rest_ms(&wait, limit), size))
RESTARTED(int, ppoll, (struct pollfd *polled, nfds_t count, const struct timespec *limit, const sigset_t *mask),
          (polled, count, limit, mask), limit, next(polled, count, wait_rest(&wait, limit, &rest), mask))
RESTARTED(int, __ppoll_chk,
          (struct pollfd *polled, nfds_t count, const struct timespec *limit, const sigset_t *mask, size_t size),
          (polled, count, limit, mask, size), limit, next(polled, count, wait_rest(&wait, limit, &rest), mask, size))
// NOLINTEND(bugprone-reserved-identifier)
RESTARTED_IF(FAILED_WITH_EINTR, int, select, (int count, fd_set *in, fd_set *out, fd_set *errors, struct timeval *limit),
             (count, in, out, errors, limit), begin_select(count, limit), next(count, in, out, errors, limit))
RESTARTED(int, pselect,
          (int count, fd_set *in, fd_set *out, fd_set *errors, const struct timespec *limit, const sigset_t *mask),
          (count, in, out, errors, limit, mask), limit,
          next(count, in, out, errors, wait_rest(&wait, limit, &rest), mask))

RESTARTED(int, epoll_wait, (int set, struct epoll_event *events, int count, int limit),
          (set, events, count, limit), limit > 0, next(set, events, count, wait_rest_ms(&wait, limit)))
RESTARTED(int, epoll_pwait, (int set, struct epoll_event *events, int count, int limit, const sigset_t *mask),
          (set, events, count, limit, mask), limit > 0, next(set, events, count, wait_rest_ms(&wait, limit), mask))
RESTARTED(int, epoll_pwait2,
          (int set, struct epoll_event *events, int count, const struct timespec *limit, const sigset_t *mask),
          (set, events, count, limit, mask), limit, next(set, events, count, wait_rest(&wait, limit, &rest), mask))

RESTARTED_IF(FAILED_WITH_EINTR, int, nanosleep, (const struct timespec *length, struct timespec *left),
             (length, left), begin_sleep_of(length, !left), next(sleep_rest(&wait, length, left, &rest), left))
RESTARTED_IF(result == -1, int, thrd_sleep, (const struct timespec *length, struct timespec *left),
             (length, left), begin_sleep_of(length, !left), next(sleep_rest(&wait, length, left, &rest), left))
RESTARTED_IF(result == EINTR, int, clock_nanosleep,
             (clockid_t clock, int flags, const struct timespec *length, struct timespec *left),
             (clock, flags, length, left), begin_sleep(clock, flags, length),
             next(clock, flags, flags & TIMER_ABSTIME ? length : sleep_rest(&wait, length, left, &rest), left))
RESTARTED_IF(FAILED_WITH_EINTR, int, usleep, (useconds_t length), (length), begin_sleep_of_ns(length * UINT64_C(1000)),
             sleep_on(&wait, clock_timespec(length * UINT64_C(1000)), NULL))
// It returns whole seconds, so only errno shows a cut in the last one.
RESTARTED_IF(errno == EINTR, unsigned, sleep, (unsigned seconds), (seconds), begin_sleep_of_ns(seconds * NS_PER_SECOND),
             sleep_seconds_on(&wait, seconds))
REPEATED(int, pause, (void), ())

REPEATED(ssize_t, msgrcv, (int queue, void *message, size_t size, long kind, int flags),
         (queue, message, size, kind, flags))
REPEATED(int, msgsnd, (int queue, const void *message, size_t size, int flags), (queue, message, size, flags))
REPEATED(int, semop, (int set, struct sembuf *steps, size_t count), (set, steps, count))
RESTARTED(int, semtimedop, (int set, struct sembuf *steps, size_t count, const struct timespec *limit),
          (set, steps, count, limit), limit, next(set, steps, count, wait_rest(&wait, limit, &rest)))
REPEATED(int, sem_timedwait, (sem_t *semaphore, const struct timespec *deadline), (semaphore, deadline))
REPEATED(int, sem_clockwait, (sem_t *semaphore, clockid_t clock, const struct timespec *deadline),
         (semaphore, clock, deadline))

// libaio's, which returns its error.
RESTARTED_IF(result == -EINTR, int, io_getevents,
             (struct aio_context *context, long least, long most, struct aio_event *events, const struct timespec *limit),
             (context, least, most, events, limit), wait_begin(limit),
             next(context, least, most, events, wait_rest(&wait, limit, &rest)))
// clang-format on
