#include "starter/supervise.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starter/process.h"

#define REPEAT_GAP_MS 5
#define FOLLOW_INTERVAL_NS 200000000

struct child fork_child(void) {
  struct child child = {.pid = -1};
  int gate[2];
  if (pipe2(gate, O_CLOEXEC) != 0)
    return child;
  pid_t parent = getpid();
  child.pid = fork();
  // The witness comes second, so that it holds no signal that the child missed. The child waits for it.
  if (child.pid > 0) {
    child.witness = witness_start();
    child.group = group_of(child.pid);
  }
  close(gate[1]);
  if (child.pid == 0) {
    die_with_parent(parent, SIGKILL);
    while (read(gate[0], &(char){0}, 1) > 0) {
    }
  }
  close(gate[0]);
  return child;
}

static bool is_stop(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// A child's change of state, or the SIGPIPE or SIGXFSZ of a write of ours.
static bool is_our_own(const siginfo_t *signal) {
  return signal->si_signo == SIGCHLD ? signal->si_code > 0
                                     : signal->si_code == SI_USER && signal->si_pid == getpid();
}

static void pass_on(struct child *child, const siginfo_t *signal) {
  int number = signal->si_signo, repeats = 0;
  bool was_for_group = witness_saw(&child->witness, signal, &repeats);
  if (is_stop(number) && is_pending(SIGCONT))
    return;
  if (was_for_group) {
    if (group_has_left(&child->group))
      kill(-child->pid, number);
    return;
  }

  // A job that signals its parent means the process that started us.
  pid_t target = signal->si_code <= 0 && signal->si_pid == child->pid ? getppid() : child->pid;
  if (target <= 0)
    return;
  if (signal->si_code == SI_QUEUE)
    sigqueue(target, number, signal->si_value);
  else
    kill(target, number);
  // Apart, or they would merge.
  while (repeats-- > 0 && poll(NULL, 0, REPEAT_GAP_MS) == 0)
    kill(target, number);
}

static void note_interruption(struct ending *ending, int number) {
  if ((number == SIGHUP || number == SIGINT || number == SIGTERM) && is_heeded(number))
    ending->interruption = number;
}

// Returns once we are continued.
static void stop_by(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  kill(getpid(), number);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  block_signals();
}

struct ending supervise(struct child *child) {
  struct ending ending = {0};
  sigset_t all;
  sigfillset(&all);
  int stop_asked = 0, stopped_by = 0;
  for (;;) {
    pid_t changed = waitpid(child->pid, &ending.status, WNOHANG | WUNTRACED | WCONTINUED);
    if (changed < 0 || (changed > 0 && (WIFEXITED(ending.status) || WIFSIGNALED(ending.status))))
      break;
    if (changed > 0)
      stopped_by = WIFSTOPPED(ending.status) ? WSTOPSIG(ending.status) : 0;
    // The shell must see us stop on Ctrl-Z. When only the job was stopped, nobody would continue us.
    if ((stop_asked || (child->group.has_terminal && is_stop(stopped_by))) && stopped_by &&
        !is_pending(SIGCONT)) {
      stop_by(stopped_by);
      stop_asked = stopped_by = 0;
    }
    group_follow(&child->group);

    siginfo_t signal;
    int number = sigtimedwait(&all, &signal,
                              group_is_ours_to_lead() ? &(struct timespec){0, FOLLOW_INTERVAL_NS} : NULL);
    if (number < 0 || is_our_own(&signal))
      continue;
    note_interruption(&ending, number);
    if (is_stop(number) || number == SIGCONT)
      stop_asked = number != SIGCONT;
    pass_on(child, &signal);
  }

  witness_stop(&child->witness);
  group_release(&child->group);
  // What is still pending was meant for this child, and not for the next.
  for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){0, 0})) > 0;)
    note_interruption(&ending, number);
  return ending;
}

void describe_status(int status, char *text, size_t size) {
  if (WIFSIGNALED(status))
    snprintf(text, size, "signal %d", WTERMSIG(status));
  else
    snprintf(text, size, "exit %d", WEXITSTATUS(status));
}
