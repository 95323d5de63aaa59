#include "starter/witness.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starter/process.h"

// How long a sender may take to reach the witness after us. A signal to us alone reaches the job this much
// later.
#define GRACE_MS 50
#define ANSWER_MS 500
// The kernel's number. The C library's SIGRTMIN is higher, as it keeps some for itself.
#define FIRST_QUEUED_SIGNAL 32

static bool take_pending(int number, siginfo_t *signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  return sigtimedwait(&only, signal, &(struct timespec){0, 0}) == number;
}

bool is_pending(int number) {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, number);
}

static _Noreturn void answer(int socket) {
  for (unsigned char number; read(socket, &number, 1) == 1;) {
    siginfo_t signal;
    bool holds = take_pending(number, &signal) && signal.si_pid != getppid();
    if (write(socket, &holds, 1) != 1)
      break;
  }
  _exit(0);
}

struct witness witness_start(void) {
  struct witness witness = {.pid = -1, .socket = -1};
  sigemptyset(&witness.counted);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return witness;
  // Its name differs from ours, or `pkill ranklens` would look like a signal to the group.
  witness.pid = fork_helper("signal-witness", (int[]){ends[1], -1});
  if (witness.pid == 0)
    answer(ends[1]);
  close(ends[1]);
  witness.socket = ends[0];
  return witness;
}

static bool ask(const struct witness *witness, int number) {
  if (send(witness->socket, &(unsigned char){number}, 1, MSG_NOSIGNAL) != 1)
    return false;
  // The group may have been stopped, and only this process continued.
  while (poll(&(struct pollfd){.fd = witness->socket, .events = POLLIN}, 1, ANSWER_MS) == 0)
    kill(witness->pid, SIGCONT);
  bool holds = false;
  return read(witness->socket, &holds, 1) == 1 && holds;
}

bool witness_saw(struct witness *witness, const siginfo_t *signal, int *repeats) {
  int number = signal->si_signo;
  // Without a witness, only a terminal's signals are known to be the group's.
  if (witness->pid < 0)
    return signal->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGTSTP);
  if (number >= FIRST_QUEUED_SIGNAL)
    return ask(witness, number) || (poll(NULL, 0, GRACE_MS) == 0 && ask(witness, number));

  // Ordinary signals merge while they are pending, so they are taken as they come. If one was the group's,
  // all count as that one: `timeout` signals its child and then its group.
  for (int waited = 0; waited < GRACE_MS; waited++) {
    poll(NULL, 0, 1);
    *repeats += take_pending(number, NULL);
  }
  bool holds = ask(witness, number);
  bool was_counted = sigismember(&witness->counted, number);
  sigdelset(&witness->counted, number);
  if (holds && is_pending(number))
    sigaddset(&witness->counted, number);
  return holds || was_counted;
}

void witness_stop(const struct witness *witness) {
  close(witness->socket);
  if (witness->pid < 0)
    return;
  kill(witness->pid, SIGKILL);
  waitpid(witness->pid, NULL, 0);
}
