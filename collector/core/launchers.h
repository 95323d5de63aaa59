// Shells, launchers and wrappers only start other programs. They are not ranks, and are not recorded.
#pragma once

#include <stdbool.h>

bool launchers_include_this_process(void);
