#include "starter/group.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "starter/process.h"

static bool is_pipe(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
}

// The rest of a pipeline is in our group, and a pager there needs the terminal too.
struct group group_of(pid_t job) {
  return (struct group){.job = job, .may_have_terminal = isatty(STDIN_FILENO) && !is_pipe(STDOUT_FILENO)};
}

bool group_is_ours_to_lead(void) {
  return getpgrp() == getpid();
}

bool group_has_left(const struct group *group) {
  return group_is_ours_to_lead() && getpgid(group->job) == group->job;
}

static pid_t start_keeper(pid_t job) {
  pid_t parent = getpid(), keeper = fork_helper("group-keeper", (int[]){-1});
  if (keeper != 0)
    return keeper;
  setsid();
  sigset_t all;
  sigfillset(&all);
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  while (getppid() == parent)
    sigwaitinfo(&all, NULL);
  kill(-job, SIGKILL);
  _exit(0);
}

void group_follow(struct group *group) {
  if (!group_has_left(group))
    return;
  if (group->keeper == 0)
    group->keeper = start_keeper(group->job);
  if (group->may_have_terminal && tcgetpgrp(STDIN_FILENO) == getpid()) {
    group->has_terminal = tcsetpgrp(STDIN_FILENO, group->job) == 0;
    // Whatever tried to read meanwhile has been stopped.
    kill(-group->job, SIGCONT);
  }
}

void group_release(const struct group *group) {
  if (group->has_terminal && tcgetpgrp(STDIN_FILENO) == group->job)
    tcsetpgrp(STDIN_FILENO, getpid());
  if (group->keeper > 0 && kill(group->keeper, SIGKILL) == 0)
    waitpid(group->keeper, NULL, 0);
}
