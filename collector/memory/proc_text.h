// Numbers in the text of /proc and /sys files.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Recordings store a figure plus 1, which makes this 0.
#define UNKNOWN UINT64_MAX

static inline uint64_t text_number(const char *text) {
  char *end = NULL;
  uint64_t number = text ? strtoull(text, &end, 10) : 0;
  return end == text ? UNKNOWN : number;
}

// The number after `label`, at the start of a line.
static inline uint64_t text_field(const char *text, const char *label) {
  for (const char *found = strstr(text, label); found; found = strstr(found + 1, label))
    if (found == text || found[-1] == '\n')
      return text_number(found + strlen(label));
  return UNKNOWN;
}

// The same for a size in kB, as bytes.
static inline uint64_t text_kilobytes(const char *text, const char *label) {
  uint64_t number = text_field(text, label);
  return number == UNKNOWN ? UNKNOWN : number * 1024;
}
