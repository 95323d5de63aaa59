#include "scenario.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#define SHOW(call)                                                                                           \
  do {                                                                                                       \
    errno = 0;                                                                                               \
    int result = (call);                                                                                     \
    printf("%d, errno %d\n", result, errno);                                                                 \
  } while (0)

static void print_free_descriptor(void) {
  int descriptor = dup(STDOUT_FILENO);
  printf("descriptor %d\n", descriptor);
  close(descriptor);
}

static void unshares_at_once(void) {
  SHOW(unshare(CLONE_NEWUSER));
  print_free_descriptor();
  work();
}

static void unshares_midway_and_hides_its_folder(void) {
  burn(0.05);
  char folder[4096];
  SHOW(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID));
  SHOW(mount("none", getcwd(folder, sizeof folder), "tmpfs", 0, NULL));
  print_free_descriptor();
  if (fork() == 0)
    _exit(getpid());
  int status = 0;
  wait(&status);
  printf("its child has pid %d\n", WEXITSTATUS(status));
  work();
}

static int enter(pid_t owner, const char *kind) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/ns/%s", owner, kind);
  return setns(open(path, O_RDONLY), 0);
}

static void enters_a_childs_namespaces(void) {
  pid_t child = fork();
  if (child == 0) {
    unshare(CLONE_NEWUSER | CLONE_NEWNS);
    raise(SIGSTOP);
    _exit(0);
  }
  waitpid(child, NULL, WUNTRACED);
  SHOW(enter(child, "user"));
  SHOW(enter(child, "mnt"));
  kill(child, SIGKILL);
  work();
}

static void *rest(void *unused) {
  pause();
  return unused;
}

static void is_refused(void) {
  pthread_t thread;
  SHOW(unshare(CLONE_NEWUSER | CLONE_PARENT));
  pthread_create(&thread, NULL, rest, NULL);
  SHOW(unshare(CLONE_NEWUSER));
  work();
}

SCENARIOS(SCENARIO(unshares_at_once), SCENARIO(unshares_midway_and_hides_its_folder),
          SCENARIO(enters_a_childs_namespaces), SCENARIO(is_refused))
