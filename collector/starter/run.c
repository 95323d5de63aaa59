#include "starter/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "starter/process.h"
#include "starter/relay.h"
#include "starter/supervise.h"

static char outputs[96];

static void add_output(int descriptor, off_t offset) {
  size_t used = strlen(outputs);
  snprintf(outputs + used, sizeof outputs - used, "%d:%lld ", descriptor, (long long)offset);
}

static bool is_regular(int descriptor, struct stat *status) {
  return fstat(descriptor, status) == 0 && S_ISREG(status->st_mode);
}

// A file can be read afterwards, from where its next byte goes.
static void watch_file(int descriptor) {
  struct stat status;
  if (is_regular(descriptor, &status))
    add_output(descriptor,
               fcntl(descriptor, F_GETFL) & O_APPEND ? status.st_size : lseek(descriptor, 0, SEEK_CUR));
}

// When the job closes a pipe, the other end must see it closed. A terminal may have to be handed on
// (group.h).
static void let_go(int descriptor, void *context) {
  (void)context;
  bool is_ours = fcntl(descriptor, F_GETFD) & FD_CLOEXEC;
  if (is_ours || isatty(descriptor) || descriptor == STDERR_FILENO ||
      (descriptor == STDOUT_FILENO && is_regular(descriptor, &(struct stat){0})))
    return;
  close(descriptor);
  if (descriptor < STDERR_FILENO)
    open("/dev/null", O_RDWR);
}

static long long now_ns(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// Of the descendants that have been waited for, recorded or not.
static long long children_cpu_ns(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000LL +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL;
}

struct clocks {
  long long epoch_ns, monotonic_ns, cpu_ns;
};

static struct clocks read_clocks(void) {
  return (struct clocks){now_ns(CLOCK_REALTIME), now_ns(CLOCK_MONOTONIC), children_cpu_ns()};
}

// The ending comes last, so that a file that was cut short has none.
static void write_ending(const char *launch_file, const char *ending, struct clocks start) {
  struct clocks end = read_clocks();
  int file = open(launch_file, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0)
    return;
  dprintf(file, "time %lld %lld %lld\n%s\n", start.epoch_ns, end.monotonic_ns - start.monotonic_ns,
          end.cpu_ns - start.cpu_ns, ending);
  close(file);
}

// The script explains its own troubles and exits 0, so any other ending is a crash, or was asked for.
static void explain_crash(struct ending ending) {
  if (ending.status == 0 || ending.interruption)
    return;
  char text[24];
  describe_status(ending.status, text, sizeof text);
  fprintf(stderr,
          "ranklens: no report: Node.js failed (%s). Check ulimit -v, -d, -n and -u, or use ranklens report "
          "elsewhere.\n",
          text);
}

static void run_script(char *script, char *ending, pid_t job, char **command) {
  struct child child = fork_child();
  if (child.pid > 0)
    explain_crash(supervise(&child));
  if (child.pid != 0)
    return;

  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  char pid[16];
  snprintf(pid, sizeof pid, "%d", job);
  char *front[] = {"/bin/sh", script, ending, pid, outputs};
  size_t count = 0;
  while (command[count])
    count++;
  char **words = malloc(sizeof front + (count + 1) * sizeof *words);
  if (!words)
    _exit(1);
  memcpy(mempcpy(words, front, sizeof front), command, (count + 1) * sizeof *words);
  become(words);
}

void run(char **words) {
  char *flags = words[0], *launch_file = words[1], *script = words[2], **command = words + 3;
  // Without the job's words, so that `pkill -f app` signals the job and not us as well.
  set_title("ranklens", "ranklens run");

  struct relay relay;
  bool is_watched = strchr(flags, 'w');
  bool is_relayed = is_watched && relay_start(&relay);
  if (is_relayed && relay.kept >= 0)
    add_output(relay.kept, 0);
  if (is_watched)
    watch_file(STDERR_FILENO);
  // Many runtimes write their errors to standard output, and a file costs nothing to watch.
  if (is_watched && !is_same_file(STDOUT_FILENO, STDERR_FILENO))
    watch_file(STDOUT_FILENO);

  struct clocks start = read_clocks();
  struct child job = fork_child();
  if (job.pid < 0)
    fprintf(stderr, "ranklens: there will be no report at the end: no process is left for it (%s).\n",
            strerror(errno));
  if (job.pid < 0 && is_relayed) {
    // The helper ends, and gives its place to the job's own processes.
    close(relay.input);
    wait(NULL);
  }
  if (job.pid <= 0) {
    if (job.pid == 0 && is_relayed)
      relay_connect(&relay);
    restore_environment();
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv("RANKLENS_PID", pid, 1);
    become(command);
  }

  if (is_relayed)
    close(relay.input);
  if (!strchr(flags, 'h'))
    each_descriptor(let_go, NULL);
  int status = supervise(&job).status;

  char ending[24];
  describe_status(status, ending, sizeof ending);
  write_ending(launch_file, ending, start);
  if (is_relayed) {
    relay_flush(&relay);
    fcntl(relay.kept, F_SETFD, 0);
  }
  run_script(script, ending, job.pid, command);
  waitpid(-1, NULL, WNOHANG);
  end_as(status);
}
