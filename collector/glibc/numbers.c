// From glibc 2.38, <stdlib.h> turns strtol and its kin into these new names. Defined here, they lead back to
// the old functions, so that the collector loads under 2.28. This file must include no header of glibc's.

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): glibc's names
#define LEAD_BACK(type, name)                                                                                \
  type name(const char *text, char **end, int base);                                                         \
  type __isoc23_##name(const char *text, char **end, int base) {                                             \
    return name(text, end, base);                                                                            \
  }

LEAD_BACK(long, strtol)
LEAD_BACK(unsigned long, strtoul)
LEAD_BACK(long long, strtoll)
LEAD_BACK(unsigned long long, strtoull)
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
