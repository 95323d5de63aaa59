#include "core/launchers.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/compiler.h"

// The last parts of their paths, in whole: a user's `hydra_solver` only starts like a launcher.
static const char *const launchers[] = {
    // Shells
    "sh", "bash", "dash", "zsh", "ksh", "ksh93", "csh", "bsd-csh", "tcsh", "fish", "busybox",
    // Wrappers
    "env", "time", "timeout", "nice", "nohup", "stdbuf", "setsid", "xargs", "taskset", "numactl", "chrt",
    "hwloc-bind", "setpriv", "ranklens-starter", "ssh", "rsh",
    // MPI's launchers
    "mpirun", "mpirun.openmpi", "mpirun.mpich", "mpirun.real", "mpiexec", "mpiexec.openmpi", "mpiexec.mpich",
    "mpiexec.hydra", "mpiexec.gforker", "mpiexec.mpirun_rsh", "orterun", "orted", "prte", "prterun", "prted",
    "hydra_pmi_proxy", "hydra_bstrap_proxy", "hydra_nameserver", "hydra_persist", "pmi_proxy",
    // Batch systems
    "srun", "slurmstepd", "salloc", "aprun", "jsrun", "blaunch", "pbs_tmrsh",
    // Containers
    "nsenter", "unshare", "ip", "bwrap", "podman", "ch-run", "shifter", "singularity", "apptainer",
    "singularity/bin/starter", "apptainer/bin/starter", "starter-suid", "enroot-aufs2ovlfs",
    "enroot-mksquashovlfs", "enroot-mount", "enroot-nsenter", "enroot-switchroot"};

static bool path_ends_in(const char *path, const char *parts) {
  size_t length = strlen(path);
  size_t tail = strlen(parts);
  return length > tail && path[length - tail - 1] == '/' && strcmp(path + length - tail, parts) == 0;
}

bool launchers_include_this_process(void) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
    snprintf(path, sizeof path, "/%s", program_invocation_short_name);
  for (size_t i = 0; i < COUNT_OF(launchers); i++)
    if (path_ends_in(path, launchers[i]))
      return true;
  return false;
}
