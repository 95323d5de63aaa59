// Makes and ends the writer's thread, in a process that exec started and in a forked child.
#pragma once

#include <stdbool.h>

// Returns an error number, or 0. In a forked child it is safe in a signal handler.
int writer_thread_create(void *(*routine)(void *));

// Whether a child that is forked now could make one.
bool writer_thread_can_follow_fork(void);

void writer_thread_join(void);

// For the thread itself, if nobody will join it.
void writer_thread_detach(void);
