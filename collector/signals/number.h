#pragma once

#include <signal.h>

// Away from both ends of the range, where programs, debuggers and emulators take theirs.
#define SAMPLING_SIGNAL (SIGRTMAX - 7)
