// Finds the name of what a Python command line runs. Nothing else of the line is kept.
#pragma once

#include <stddef.h>

// `words` are the arguments after the program's name, each ending in a zero byte. Returns the script's name
// without its folder, or the module of -m, as a pointer into them. NULL for -c, standard input or any doubt.
const char *script_name(const char *words, size_t size);
