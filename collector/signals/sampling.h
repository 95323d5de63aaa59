// The sampling signal. It is a real-time signal, so SIGPROF stays with the program (and with -pg). A program
// can still use it for itself: whatever does not come from the collector's timers is passed on.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <ucontext.h>

#include "core/compiler.h"
#include "signals/number.h"

// How often the signal has come to this thread.
extern THREAD_LOCAL volatile unsigned sampling_count;

typedef void sample_handler(const siginfo_t *signal, const ucontext_t *context);

void sampling_install(sample_handler *handler);

// What a timer needs to send the signal to a thread.
struct sigevent sampling_event(pid_t tid);

bool sampling_sent(const siginfo_t *signal);

// What the program believes is installed for a signal; NULL unless that is the sampling signal, and taken.
struct sigaction *sampling_program_action(int number);
