// Prints the name that the collector would keep of a Python command line with these arguments, or nothing.
#include <stdio.h>
#include <string.h>

#include "python/script.h"

int main(int count, char **words) {
  const char *end = words[count - 1] + strlen(words[count - 1]) + 1;
  const char *start = words[0] + strlen(words[0]) + 1;
  const char *name = script_name(start, (size_t)(end - start));
  fputs(name ? name : "", stdout);
}
