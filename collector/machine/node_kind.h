// What kind of node this is, for the collector and for `ranklens bandwidth` alike.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "core/small_file.h"

// Tests build against a drawn machine.
#ifndef SYSTEM_FOLDER
#define SYSTEM_FOLDER "/sys/devices/system"
#endif

enum { LONGEST_KIND = 64, LONGEST_CPU_LIST = 4096, MAX_CACHES = 8 };

struct processor_name {
  char vendor[16];
  unsigned family, model;
};

// The first line of one of a CPU's files, or "".
static inline const char *cpu_file(unsigned cpu, const char *file, char text[LONGEST_CPU_LIST]) {
  char path[512];
  snprintf(path, sizeof path, SYSTEM_FOLDER "/cpu/cpu%u/%s", cpu, file);
  small_file_read(path, text, LONGEST_CPU_LIST);
  return text;
}

// How many CPUs a list such as "0-3,64-67" names.
static inline unsigned count_cpu_list(const char *list) {
  unsigned count = 0;
  for (char *at = (char *)list; *at >= '0' && *at <= '9'; at += *at == ',') {
    unsigned long first = strtoul(at, &at, 10);
    count += (unsigned)((*at == '-' ? strtoul(at + 1, &at, 10) : first) - first + 1);
  }
  return count;
}

static inline unsigned count_online_cpus(void) {
  char list[LONGEST_CPU_LIST];
  small_file_read(SYSTEM_FOLDER "/cpu/online", list, sizeof list);
  return count_cpu_list(list);
}

static inline struct processor_name name_processor(void) {
  struct processor_name name = {0};
#ifdef __x86_64__
  unsigned words[4] = {0};
  __get_cpuid(0, &words[3], &words[0], &words[2], &words[1]);
  memcpy(name.vendor, words, 3 * sizeof *words);
  for (char *letter = name.vendor; *letter; letter++)
    *letter = (char)(*letter < 'A' || *letter > 'z' ? '_' : *letter);
  __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]);
  name.family = (words[0] >> 8 & 0xf) + (words[0] >> 20 & 0xff);
  name.model = (words[0] >> 4 & 0xf) | (words[0] >> 12 & 0xf0);
#else
  // Arm's main ID register gives the maker's number and the part's.
  char text[LONGEST_CPU_LIST];
  unsigned long id = strtoul(cpu_file(0, "regs/identification/midr_el1", text), NULL, 16);
  memcpy(name.vendor, "Arm", sizeof "Arm");
  name.family = id >> 24 & 0xff;
  name.model = id >> 4 & 0xfff;
#endif
  return name;
}

// Such as AuthenticAMD-25-1-128: nodes with this processor, and this many CPUs.
static inline void name_node_kind(char kind[LONGEST_KIND]) {
  struct processor_name name = name_processor();
  snprintf(kind, LONGEST_KIND, "%s-%u-%u-%u", name.vendor, name.family, name.model, count_online_cpus());
}

struct data_cache {
  unsigned level, sharing_cpus;
  uint64_t bytes;
};

// Fills in the caches that hold a CPU's data, nearest first, and returns their number.
static inline unsigned find_data_caches(unsigned cpu, struct data_cache caches[MAX_CACHES]) {
  unsigned count = 0;
  for (unsigned index = 0; index < MAX_CACHES; index++) {
    char text[LONGEST_CPU_LIST];
    char file[64];
#define CACHE_FILE(name)                                                                                     \
  (snprintf(file, sizeof file, "cache/index%u/" name, index), cpu_file(cpu, file, text))
    char type = CACHE_FILE("type")[0];
    if (!type)
      break;
    if (type == 'I')
      continue;
    caches[count].level = (unsigned)strtoul(CACHE_FILE("level"), NULL, 10);
    caches[count].bytes = strtoull(CACHE_FILE("size"), NULL, 10) * 1024;
    caches[count].sharing_cpus = count_cpu_list(CACHE_FILE("shared_cpu_list"));
    count += caches[count].bytes > 0;
#undef CACHE_FILE
  }
  return count;
}
