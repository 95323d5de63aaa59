// The node's CPUs: each online one with its core, package and NUMA node, and those that the job could be
// bound to.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/small_file.h"
#include "core/thread.h"
#include "machine/node_kind.h"
#include "writer/buffer.h"

#define ORDER_OF_TOPOLOGY 16

enum { MAX_CPUS = CPU_SETS * CPU_SETSIZE, LONGEST_PATH = 512 };

// By CPU: one more than the number of the group that it is in, or 0 while that is unknown.
typedef uint16_t labels_t[MAX_CPUS];

// Gives `label` to every number in a file such as "0-3,64-67".
static void label_list(const char *path, labels_t labels, unsigned label) {
  char text[LONGEST_CPU_LIST];
  small_file_read(path, text, sizeof text);
  for (char *at = text; *at >= '0' && *at <= '9'; at += *at == ',') {
    unsigned long first = strtoul(at, &at, 10);
    unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
    for (unsigned long number = first; number <= last && number < MAX_CPUS; number++)
      labels[number] = (uint16_t)label;
  }
}

// A group is numbered by its lowest CPU, whose file lists the rest: one read a group, not one a CPU.
static unsigned find_group(labels_t groups, unsigned cpu, const char *file) {
  if (!groups[cpu]) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, SYSTEM_FOLDER "/cpu/cpu%u/topology/%s", cpu, file);
    label_list(path, groups, cpu + 1);
  }
  return groups[cpu];
}

static void find_numa_nodes(labels_t numa_nodes) {
  static labels_t is_online;
  label_list(SYSTEM_FOLDER "/node/online", is_online, 1);
  for (unsigned node = 0; node < MAX_CPUS; node++) {
    if (!is_online[node])
      continue;
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, SYSTEM_FOLDER "/node/node%u/cpulist", node);
    label_list(path, numa_nodes, node + 1);
  }
}

// The kernel cuts a request for every CPU down to the cpuset, wherever its cgroup files are mounted. Only the
// writer thread's own mask changes, and only for a moment.
static void write_usable_cpus(struct buffer *facts) {
  cpu_set_t own[CPU_SETS];
  cpu_set_t usable[CPU_SETS];
  memset(usable, 0xff, sizeof usable);
  if (sched_getaffinity(0, sizeof own, own) != 0 || sched_setaffinity(0, sizeof usable, usable) != 0)
    return;
  bool is_known = sched_getaffinity(0, sizeof usable, usable) == 0;
  sched_setaffinity(0, sizeof own, own);
  if (!is_known)
    return;
  size_t mark = record_begin(facts, RECORD_USABLE_CPUS);
  buffer_mask(facts, usable, sizeof usable);
  record_end(facts, mark);
}

static void write_topology(struct buffer *facts) {
  static labels_t is_online, cores, packages, numa_nodes;
  label_list(SYSTEM_FOLDER "/cpu/online", is_online, 1);
  find_numa_nodes(numa_nodes);
  size_t mark = record_begin(facts, RECORD_TOPOLOGY);
  for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
    if (!is_online[cpu])
      continue;
    buffer_number(facts, cpu);
    buffer_number(facts, find_group(cores, cpu, "thread_siblings_list"));
    buffer_number(facts, find_group(packages, cpu, "core_siblings_list"));
    buffer_number(facts, numa_nodes[cpu]);
  }
  record_end(facts, mark);
  write_usable_cpus(facts);
}

static void begin_turn(const struct turn *turn) {
  RESET_BY_FORK static bool is_written;
  if (!is_written)
    write_topology(turn->facts);
  is_written = true;
}

SUBSYSTEM(ORDER_OF_TOPOLOGY, .begin_turn = begin_turn);
