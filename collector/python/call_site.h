// The Python line that makes a call through mpi4py. All are called on the calling thread.
#pragma once

#include "core/thread.h"
#include "python/interpreter.h"

// The interpreter on whose behalf `caller` calls, if that is mpi4py's code. Otherwise NULL. It walks the
// native stack, so the answer is worth keeping.
const struct interpreter *call_site_interpreter(const struct thread *thread, struct caller caller);

// The Python frame to name as the call's site, or 0. It keeps errno.
frame_t call_site_frame(const struct thread *thread, const struct interpreter *python);
