// Sets what a signal really does, behind the program's back. All of it is safe in a signal handler.
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "core/compiler.h"

// The real sigaction.
int actions_set(int number, const struct sigaction *action, struct sigaction *previous);

// How the collector's handlers run: on the signal stack, and with other signals held back, so that a handler
// of the program's can't jump out of the middle of one.
struct sigaction actions_of_collector(void (*handler)(int, siginfo_t *, void *));

// Queues a signal for the calling thread, as it came.
void actions_send_again(int number, siginfo_t *signal);

// For a handler: when it returns, the signal has its default effect. A core dump shows no trace of this.
void actions_take_default(int number, siginfo_t *signal, ucontext_t *context);
