#include "starter/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starter/process.h"

struct input {
  struct input *next;
  int source;
  bool is_file;
  int saved; // all that has been read from a pipe
  int copy;  // what this run gets in place of the source
  pid_t feeder;
};

static struct input *inputs;
static int stop[2];

static void add_input(int descriptor, void *context) {
  (void)context;
  struct stat status;
  if (fstat(descriptor, &status) != 0 || fcntl(descriptor, F_GETFD) & FD_CLOEXEC)
    return;
  int mode = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  bool is_read = descriptor == STDIN_FILENO || mode == O_RDONLY ||
                 (descriptor > STDERR_FILENO && mode == O_RDWR && S_ISREG(status.st_mode));
  if (!is_read || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
    return;
  struct input *input = malloc(sizeof *input);
  if (!input)
    abort();
  *input =
      (struct input){.next = inputs, .source = descriptor, .is_file = S_ISREG(status.st_mode), .saved = -1};
  inputs = input;
}

void replay_prepare(void) {
  each_descriptor(add_input, NULL);
}

// It has no name, so the input is gone when the sweep is.
static int open_temporary(void) {
  const char *folder = getenv("TMPDIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/ranklens-input-XXXXXX", folder && folder[0] ? folder : "/tmp");
  int file = mkostemp(path, O_CLOEXEC | O_APPEND);
  if (file >= 0)
    unlink(path);
  return file;
}

// Exits when the run is over.
static void await(int descriptor, short event) {
  struct pollfd events[] = {{.fd = stop[0], .events = POLLIN}, {.fd = descriptor, .events = event}};
  if (poll(events, 2, -1) < 0 || events[0].revents)
    _exit(0);
}

// Exits at the end of the input, or with the number of the error.
static void save_more(const struct input *input, char *bytes, size_t size) {
  await(input->source, POLLIN);
  ssize_t length = read(input->source, bytes, size);
  if (length == 0 || (length < 0 && errno != EAGAIN))
    _exit(0);
  for (ssize_t done = 0, written; done < length; done += written)
    if ((written = write(input->saved, bytes + done, (size_t)(length - done))) < 0)
      _exit(errno);
}

static _Noreturn void feed(const struct input *input, int output) {
  static char bytes[65536];
  fcntl(output, F_SETFL, O_NONBLOCK);
  for (off_t offset = 0;;) {
    await(output, POLLOUT);
    ssize_t length = pread(input->saved, bytes, sizeof bytes, offset);
    if (length < 0)
      _exit(errno);
    if (length == 0)
      save_more(input, bytes, sizeof bytes);
    else if ((length = write(output, bytes, (size_t)length)) >= 0)
      offset += length;
    else if (errno != EAGAIN)
      _exit(0);
  }
}

static bool start_feeder(struct input *input) {
  int ends[2];
  if ((input->saved < 0 && (input->saved = open_temporary()) < 0) || pipe2(ends, O_CLOEXEC) != 0)
    return false;
  input->feeder = fork_helper("input-feeder", (int[]){input->source, input->saved, ends[1], stop[0], -1});
  if (input->feeder == 0)
    feed(input, ends[1]);
  close(ends[1]);
  input->copy = ends[0];
  return input->feeder > 0;
}

static bool reopen(struct input *input) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", input->source);
  input->copy = open(path, fcntl(input->source, F_GETFL) | O_CLOEXEC);
  return input->copy >= 0 && lseek(input->copy, lseek(input->source, 0, SEEK_CUR), SEEK_SET) >= 0;
}

bool replay_start(void) {
  if (pipe2(stop, O_CLOEXEC) != 0)
    return false;
  for (struct input *input = inputs; input; input = input->next)
    if (!(input->is_file ? reopen(input) : start_feeder(input)))
      return false;
  return true;
}

void replay_connect(void) {
  for (const struct input *input = inputs; input; input = input->next)
    dup2(input->copy, input->source);
}

bool replay_stop(void) {
  close(stop[0]);
  close(stop[1]);
  int error = 0;
  for (const struct input *input = inputs; input; input = input->next) {
    close(input->copy);
    int status = 0;
    if (!input->is_file && waitpid(input->feeder, &status, 0) > 0 && status != 0)
      error = WIFEXITED(status) ? WEXITSTATUS(status) : EIO;
  }
  errno = error;
  return error == 0;
}
