#include "memory/limits.h"

#include <sys/resource.h>

#include "core/compiler.h"
#include "core/small_file.h"
#include "memory/cgroup.h"
#include "memory/proc_text.h"
#include "memory/records.h"

enum { MAX_CGROUP_LIMITS = 8, MEBIBYTE = 1024 * 1024 };

static struct cgroup cgroup;

static struct cgroup_limit {
  size_t folder;
  uint64_t bytes, identity, earlier_kills;
} cgroup_limits[MAX_CGROUP_LIMITS];

RESET_BY_FORK static size_t cgroup_limit_count;
static uint64_t slurm_bytes;

// 0 when it is not set, which is also how Slurm says "all of the node's".
static uint64_t variable(const char *name) {
  uint64_t number = text_number(getenv(name));
  return number > UINT32_MAX ? 0 : number;
}

void limits_prepare(void) {
  uint64_t mebibytes = variable("SLURM_MEM_PER_NODE");
  if (!mebibytes)
    mebibytes = variable("SLURM_MEM_PER_CPU") * variable("SLURM_CPUS_ON_NODE");
  if (!mebibytes)
    mebibytes = variable("SLURM_MEM_PER_GPU") * variable("SLURM_GPUS_ON_NODE");
  slurm_bytes = mebibytes * MEBIBYTE;
}

// From the innermost out. A limit that is no lower than an outer one can never be reached first, as the outer
// one counts all that it does. Slurm, for one, gives a job and its step the same.
static void find_cgroup_limits(uint64_t node_bytes) {
  cgroup_find(&cgroup, "/proc/self/cgroup", "/proc/self/mountinfo");
  for (size_t folder = cgroup.version ? strlen(cgroup.path) : 0; folder;
       folder = cgroup_parent(&cgroup, folder)) {
    uint64_t bytes = cgroup_limit(&cgroup, folder);
    while (cgroup_limit_count && cgroup_limits[cgroup_limit_count - 1].bytes >= bytes)
      cgroup_limit_count--;
    if (bytes < node_bytes && cgroup_limit_count < MAX_CGROUP_LIMITS)
      cgroup_limits[cgroup_limit_count++] = (struct cgroup_limit){
          folder, bytes, cgroup_identity(&cgroup, folder), cgroup_usage(&cgroup, folder).oom_kills};
  }
}

static void write_limit(struct buffer *records, enum limit_source source, uint64_t identity, uint64_t bytes,
                        uint64_t used, uint64_t kills) {
  RECORD(records, (enum record_kind)RECORD_MEMORY_LIMIT, source, identity, bytes, used + 1, kills + 1);
}

// The program may change these as it runs.
static rlim_t ulimit_of(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool limits_have_ulimit(void) {
  return ulimit_of(RLIMIT_AS) != RLIM_INFINITY || ulimit_of(RLIMIT_DATA) != RLIM_INFINITY;
}

bool limits_refuse_overcommit(void) {
  char mode[4];
  small_file_read("/proc/sys/vm/overcommit_memory", mode, sizeof mode);
  return mode[0] == '2';
}

static void write_ulimit(struct buffer *records, enum limit_source source, int resource, uint64_t used) {
  rlim_t bytes = ulimit_of(resource);
  if (bytes != RLIM_INFINITY)
    write_limit(records, source, 0, bytes, used, UNKNOWN);
}

void limits_write(struct buffer *records, const char *status) {
  RESET_BY_FORK static bool has_looked;
  char meminfo[256];
  small_file_read("/proc/meminfo", meminfo, sizeof meminfo);
  uint64_t node_bytes = text_kilobytes(meminfo, "MemTotal:");
  uint64_t available = text_kilobytes(meminfo, "MemAvailable:");
  if (!has_looked)
    find_cgroup_limits(node_bytes);
  has_looked = true;

  for (const struct cgroup_limit *limit = cgroup_limits; limit < cgroup_limits + cgroup_limit_count;
       limit++) {
    struct cgroup_usage usage = cgroup_usage(&cgroup, limit->folder);
    bool knows_kills = usage.oom_kills != UNKNOWN && usage.oom_kills >= limit->earlier_kills;
    write_limit(records, LIMIT_CGROUP, limit->identity, limit->bytes, usage.bytes,
                knows_kills ? usage.oom_kills - limit->earlier_kills : UNKNOWN);
  }
  if (slurm_bytes)
    write_limit(records, LIMIT_SLURM, 0, slurm_bytes, UNKNOWN, UNKNOWN);
  write_ulimit(records, LIMIT_ADDRESS_SPACE, RLIMIT_AS, text_kilobytes(status, "VmSize:"));
  write_ulimit(records, LIMIT_DATA_SIZE, RLIMIT_DATA, text_kilobytes(status, "VmData:"));
  // The node's count of kills is left out: it includes those in other jobs' cgroups.
  if (node_bytes != UNKNOWN)
    write_limit(records, LIMIT_NODE, 0, node_bytes,
                available <= node_bytes ? node_bytes - available : UNKNOWN, UNKNOWN);
}
