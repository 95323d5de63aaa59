// The limits on this process's memory, and how much of each is used.
#pragma once

#include "writer/buffer.h"

// Before the program can change its environment.
void limits_prepare(void);

// For the writer. `status` is the text of /proc/self/status.
void limits_write(struct buffer *records, const char *status);

// Under either, even a small allocation can fail. Under other limits the process is killed instead.
bool limits_have_ulimit(void);
bool limits_refuse_overcommit(void);
