#include "starter/process.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PREFIX "RANKLENS_JOB_"

static sigset_t callers_mask;
static struct sigaction callers_child_action;
static char *title_space;
static size_t title_bytes;

// dash unblocks every signal when it runs a command, so bin/ranklens reads the mask first, in hexadecimal.
static void read_mask(void) {
  sigprocmask(SIG_SETMASK, NULL, &callers_mask);
  const char *text = getenv(PREFIX "BLOCKED");
  if (!text || !text[0])
    return;
  unsigned long long bits = strtoull(text, NULL, 16);
  sigemptyset(&callers_mask);
  for (int number = 1; number <= 64; number++)
    if (bits >> (number - 1) & 1)
      sigaddset(&callers_mask, number);
}

static char **copy_words(char **words) {
  size_t count = 0;
  while (words[count])
    count++;
  char **copy = calloc(count + 1, sizeof *copy);
  for (size_t i = 0; copy && i < count; i++)
    copy[i] = strdup(words[i]);
  return copy ? copy : words;
}

char **take_over(int argc, char **argv) {
  read_mask();
  block_signals();
  // With SIGCHLD ignored, the kernel would discard the job's status.
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_child_action);
  // Our own descriptors must not take the numbers of closed standard streams. These close again on exec.
  for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", O_RDWR | O_CLOEXEC);

  title_space = argv[0];
  title_bytes = (size_t)(strchr(argv[argc - 1], '\0') - argv[0]);
  return copy_words(argv);
}

void set_title(const char *name, const char *title) {
  prctl(PR_SET_NAME, name);
  strncpy(title_space, title, title_bytes);
}

bool is_heeded(int number) {
  struct sigaction action;
  return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
         !sigismember(&callers_mask, number);
}

void block_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
}

void restore_signals(void) {
  sigprocmask(SIG_SETMASK, &callers_mask, NULL);
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

void restore_environment(void) {
  char *unwanted = getenv(PREFIX "UNSET");
  for (const char *name; unwanted && (name = strsep(&unwanted, " "));)
    unsetenv(name);

  for (char **entry = environ; *entry;) {
    char *equals = strchr(*entry, '=');
    if (!equals || !starts_with(*entry, PREFIX)) {
      entry++;
      continue;
    }
    bool is_original = starts_with(*entry, PREFIX "SET_");
    for (; *entry; entry++)
      entry[0] = entry[1];
    if (is_original)
      putenv(equals + 1);
    // putenv may have moved the list.
    entry = environ;
  }
}

// C0, and in UTF-8 C1 and the block that holds those which reorder text.
static void hide_controls(unsigned char *text) {
  for (; *text; text++) {
    if (iscntrl(text[0]))
      text[0] = '?';
    else if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0)
      memset(text, '?', 2);
    else if (text[0] == 0xe2 && (text[1] == 0x80 || text[1] == 0x81) && text[2])
      memset(text, '?', 3);
  }
}

void become(char **words) {
  sigaction(SIGCHLD, &callers_child_action, NULL);
  restore_signals();
  execvp(words[0], words);
  int error = errno;
  const char *hint =
      error == ENOENT && access(words[0], F_OK) == 0 ? ". Check the interpreter on its first line" : "";
  hide_controls((unsigned char *)words[0]);
  fprintf(stderr, "ranklens: can't run %s: %s%s.\n", words[0], strerror(error), hint);
  _exit(error == ENOENT ? 127 : 126);
}

void die_with_parent(pid_t parent, int number) {
  prctl(PR_SET_PDEATHSIG, number);
  if (getppid() != parent)
    _exit(1);
}

void end_as(int status) {
  if (WIFSIGNALED(status)) {
    int number = WTERMSIG(status);
    // A core dump of ours would replace the job's.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), number);
    // The first process of a container can't signal itself.
    _exit(128 + number);
  }
  _exit(WEXITSTATUS(status));
}

void each_descriptor(void (*visit)(int descriptor, void *context), void *context) {
  DIR *folder = opendir("/proc/self/fd");
  if (!folder)
    return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (entry->d_name[0] != '.' && descriptor != dirfd(folder))
      visit(descriptor, context);
  }
  closedir(folder);
}

static void close_unless_kept(int descriptor, void *context) {
  for (const int *kept = context; *kept >= 0; kept++)
    if (*kept == descriptor)
      return;
  close(descriptor);
}

pid_t fork_helper(const char *name, const int *kept) {
  pid_t helper = fork();
  if (helper == 0) {
    set_title(name, name);
    each_descriptor(close_unless_kept, (void *)kept);
  }
  return helper;
}
