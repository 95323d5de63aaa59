// CUDA does not work in the child of a process that has started it, and CUPTI's and the collector's threads
// are gone there. So nothing of CUDA or NVTX is recorded in such a child.
#pragma once

#include <stdbool.h>

// For the driver's first call. False if it has been made before.
bool cuda_note_start(void);

// In a forked child.
void cuda_note_fork(void);

bool cuda_is_inherited(void);

// Whether the process is recorded, and CUDA is its own.
bool cuda_is_recorded(void);
