// The calls on a socket that signals/restart.h restarts. The kernel restarts them itself unless the socket
// has a timeout (SO_RCVTIMEO or SO_SNDTIMEO).
#undef _FORTIFY_SOURCE // which would define some of these inline
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "signals/restart.h"

// A call can't be given a shorter timeout, so what is left of the socket's is spent in ppoll. False, with
// errno set, if the time runs out or a signal of the program's comes.
static bool await_socket(const struct wait *wait, int socket, short event, int timeout_error) {
  struct timeval timeout = {0};
  socklen_t size = sizeof timeout;
  getsockopt(socket, SOL_SOCKET, event == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout, &size);
  errno = wait->saved_errno;
  if (!timeout.tv_sec && !timeout.tv_usec)
    return true;
  struct timespec rest;
  wait_rest(wait, &(struct timespec){timeout.tv_sec, timeout.tv_usec * 1000}, &rest);
  int ready = rest.tv_sec || rest.tv_nsec ? ppoll(&(struct pollfd){socket, event, 0}, 1, &rest, NULL) : 0;
  if (ready == 0)
    errno = timeout_error;
  return ready > 0;
}

static int connect_timeout_error(__CONST_SOCKADDR_ARG address) {
  return address.__sockaddr__->sa_family == AF_UNIX ? EAGAIN : EINPROGRESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define ON_SOCKET(event, type, name, parameters, arguments)                                                  \
  RESTARTED(type, name, parameters, arguments, true,                                                         \
            await_socket(&wait, socket, event, EAGAIN) ? next arguments : -1)
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names
// Allocators read and write as they start, before any constructor. Looking a function up then would allocate.
extern __typeof__(read) __read;
extern __typeof__(write) __write;
static __typeof__(&read) next_read = __read;
static __typeof__(&write) next_write = __write;

// clang-format off
ON_SOCKET(POLLIN, ssize_t, read, (int socket, void *data, size_t length), (socket, data, length))
ON_SOCKET(POLLIN, ssize_t, __read_chk, (int socket, void *data, size_t length, size_t size),
          (socket, data, length, size))
ON_SOCKET(POLLIN, ssize_t, readv, (int socket, const struct iovec *parts, int count), (socket, parts, count))
ON_SOCKET(POLLIN, ssize_t, recv, (int socket, void *data, size_t length, int flags), (socket, data, length, flags))
ON_SOCKET(POLLIN, ssize_t, __recv_chk, (int socket, void *data, size_t length, size_t size, int flags),
          (socket, data, length, size, flags))
ON_SOCKET(POLLIN, ssize_t, recvfrom,
          (int socket, void *data, size_t length, int flags, __SOCKADDR_ARG peer, socklen_t *peer_size),
          (socket, data, length, flags, peer, peer_size))
ON_SOCKET(POLLIN, ssize_t, __recvfrom_chk,
          (int socket, void *data, size_t length, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *peer_size),
          (socket, data, length, size, flags, peer, peer_size))
ON_SOCKET(POLLIN, ssize_t, recvmsg, (int socket, struct msghdr *message, int flags), (socket, message, flags))
ON_SOCKET(POLLIN, int, recvmmsg,
          (int socket, struct mmsghdr *messages, unsigned count, int flags, struct timespec *limit),
          (socket, messages, count, flags, limit))
ON_SOCKET(POLLIN, int, accept, (int socket, __SOCKADDR_ARG peer, socklen_t *peer_size), (socket, peer, peer_size))
ON_SOCKET(POLLIN, int, accept4, (int socket, __SOCKADDR_ARG peer, socklen_t *peer_size, int flags),
          (socket, peer, peer_size, flags))

ON_SOCKET(POLLOUT, ssize_t, write, (int socket, const void *data, size_t length), (socket, data, length))
ON_SOCKET(POLLOUT, ssize_t, writev, (int socket, const struct iovec *parts, int count), (socket, parts, count))
ON_SOCKET(POLLOUT, ssize_t, send, (int socket, const void *data, size_t length, int flags),
          (socket, data, length, flags))
ON_SOCKET(POLLOUT, ssize_t, sendto,
          (int socket, const void *data, size_t length, int flags, __CONST_SOCKADDR_ARG peer, socklen_t peer_size),
          (socket, data, length, flags, peer, peer_size))
ON_SOCKET(POLLOUT, ssize_t, sendmsg, (int socket, const struct msghdr *message, int flags), (socket, message, flags))
ON_SOCKET(POLLOUT, int, sendmmsg, (int socket, struct mmsghdr *messages, unsigned count, int flags),
          (socket, messages, count, flags))
// On Linux a second connect takes up the first, and returns its result.
RESTARTED(int, connect, (int socket, __CONST_SOCKADDR_ARG peer, socklen_t peer_size), (socket, peer, peer_size), true,
          await_socket(&wait, socket, POLLOUT, connect_timeout_error(peer)) ? next(socket, peer, peer_size) : -1)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)
