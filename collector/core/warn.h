#pragma once

// Notes which stream standard error is, before the program can change it.
void warn_start(void);

// Prints one line on standard error. Only a process's first warning is shown.
void warn_once(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Likewise, but it is always shown, and does not count as the first.
void warn_always(const char *format, ...) __attribute__((format(printf, 1, 2)));
