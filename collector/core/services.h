// Python's pools start a few processes that only serve them: resource trackers and the fork server. They run
// the same program as the workers, and would read as workers that got no task.
#pragma once

#include <stdbool.h>

// By its command line, of which nothing is kept.
bool services_include_this_process(void);
