#include "starter/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "starter/process.h"

// END_BYTES of src/system/launch/excerpt.ts, which reads the file.
#define END_BYTES ((off_t)1 << 20)
#define PIECE_BYTES 131072

bool is_same_file(int one, int other) {
  struct stat a, b;
  return fstat(one, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Other jobs may share the pipe. A write of up to PIPE_BUF bytes is never mixed with theirs, so lines stay
// whole.
static void pass_on(const char *bytes, size_t length) {
  while (length > 0) {
    const char *newline = length > PIPE_BUF ? memrchr(bytes, '\n', PIPE_BUF) : NULL;
    // A longer line can't be kept whole, and goes at once.
    if (!newline && length > PIPE_BUF)
      newline = memchr(bytes, '\n', length);
    size_t piece = newline ? (size_t)(newline + 1 - bytes) : length;
    ssize_t written = write(STDERR_FILENO, bytes, piece);
    if (written >= 0) {
      bytes += written;
      length -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
    } else {
      _exit(0);
    }
  }
}

static void keep(int kept, const char *bytes, size_t length) {
  if (kept < 0 || write(kept, bytes, length) < 0)
    return;
  off_t size = lseek(kept, 0, SEEK_CUR);
  if (size > 2 * END_BYTES && size % END_BYTES < (off_t)length)
    fallocate(kept, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, END_BYTES, size - 2 * END_BYTES);
}

// Empties the pipe, as stopping short could cut a line in two.
static void copy_waiting(int output, int kept) {
  static char bytes[PIECE_BYTES];
  int waiting = 0;
  ioctl(output, FIONREAD, &waiting);
  do {
    ssize_t length = read(output, bytes, sizeof bytes);
    if (length == 0)
      _exit(0);
    if (length < 0)
      return;
    keep(kept, bytes, (size_t)length);
    pass_on(bytes, (size_t)length);
    waiting -= (int)length;
  } while (waiting > 0);
}

// It exits when its own reader has gone, so that the job learns of that as it would have alone.
static _Noreturn void copy(int output, int control, int kept) {
  // A SIGKILL to the job's group must not take the last lines with it. Not a session: the
  // kernel schedules those apart, which on a busy node makes each hand-over wait for a time slice.
  setpgid(0, 0);
  fcntl(output, F_SETFL, O_NONBLOCK);
  struct pollfd events[] = {
      {.fd = STDERR_FILENO}, {.fd = output, .events = POLLIN}, {.fd = control, .events = POLLIN}};
  while (poll(events, 3, -1) >= 0 && !events[0].revents) {
    copy_waiting(output, kept);
    if (events[2].revents) {
      close(control);
      close(kept);
      events[2].fd = kept = -1;
    }
  }
  _exit(0);
}

// Of the same kind as standard error.
static bool open_channel(int ends[2]) {
  struct stat status;
  if (fstat(STDERR_FILENO, &status) != 0)
    return false;
  if (S_ISFIFO(status.st_mode))
    return pipe2(ends, O_CLOEXEC) == 0;
  int type = 0;
  getsockopt(STDERR_FILENO, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  return type == SOCK_STREAM && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

bool relay_start(struct relay *relay) {
  int channel[2], control[2];
  if (!open_channel(channel) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0)
    return false;
  fcntl(channel[1], F_SETFL, fcntl(STDERR_FILENO, F_GETFL));
  // 1 is MFD_CLOEXEC. The C library has had memfd_create only since 2.27.
  int kept = (int)syscall(SYS_memfd_create, "error output", 1);
  pid_t helper = fork_helper("stderr-relay", (int[]){STDERR_FILENO, channel[0], control[1], kept, -1});
  if (helper == 0)
    copy(channel[0], control[1], kept);
  close(channel[0]);
  close(control[1]);
  *relay = (struct relay){.input = channel[1], .control = control[0], .kept = kept};
  return helper > 0;
}

static void connect_if_same(int descriptor, void *input) {
  bool is_written = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY && descriptor != STDIN_FILENO;
  if (descriptor != STDERR_FILENO && is_written && is_same_file(descriptor, STDERR_FILENO))
    dup2(*(int *)input, descriptor);
}

void relay_connect(const struct relay *relay) {
  each_descriptor(connect_if_same, &(int){relay->input});
  dup2(relay->input, STDERR_FILENO);
}

void relay_flush(const struct relay *relay) {
  shutdown(relay->control, SHUT_WR);
  // A stalled reader would have held the job itself up, and a signal would have ended it.
  restore_signals();
  while (read(relay->control, &(char){0}, 1) > 0) {
  }
  block_signals();
}
