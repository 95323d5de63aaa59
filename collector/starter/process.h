// The state that the caller gave this process, which the job must get in turn, and the helpers' share of it.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

// Notes the caller's state and blocks every signal. Returns a copy of the arguments, as set_title overwrites
// them.
char **take_over(int argc, char **argv);

// Sets what ps, pgrep and pkill see of this process.
void set_title(const char *name, const char *title);

// Whether the caller left a signal neither ignored nor blocked.
bool is_heeded(int number);

void block_signals(void);
void restore_signals(void);

// Undoes the changes that the shell made to the environment, as bin/lib/exec.sh describes them.
void restore_environment(void);

// Runs a program with the caller's signal state. Exits with 127 or 126, as a shell does, if that fails.
_Noreturn void become(char **words);

// Has the kernel send this child a signal when its parent dies.
void die_with_parent(pid_t parent, int number);

// Ends this process with a status from waitpid.
_Noreturn void end_as(int status);

// Calls `visit` for each open descriptor.
void each_descriptor(void (*visit)(int descriptor, void *context), void *context);

// Forks a helper that holds only the descriptors in `kept`, which ends with -1. A pipe that it held by
// accident would never reach its end.
pid_t fork_helper(const char *name, const int *kept);
