// Uses as many milliseconds of CPU time as its first argument says, and exits with the second.
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv) {
  volatile double x = 0.3;
  while (clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
    for (int step = 0; step < 1000000; step++)
      x = 3.7 * x * (1 - x);
  return argc > 2 ? atoi(argv[2]) : 0;
}
