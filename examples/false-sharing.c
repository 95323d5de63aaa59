// Each thread counts into its own row, but the rows are so short that they share a cache line. With -DFIXED
// each row has a line to itself.
#include <omp.h>
#include <stdio.h>

enum { KINDS = 4, MAX_THREADS = 1024, EVENTS = 4096, ROUNDS = 100000 };
#ifdef FIXED
enum { ROW = 32 };
#else
enum { ROW = KINDS };
#endif

static _Alignas(128) int counts[MAX_THREADS][ROW];
static int kind[EVENTS];

int main(void) {
  for (int event = 0; event < EVENTS; event++)
    kind[event] = event % KINDS;
#pragma omp parallel for
  for (int round = 0; round < ROUNDS; round++) {
    int *own = counts[omp_get_thread_num()];
    for (int event = 0; event < EVENTS; event++)
      own[kind[event]]++; // FAULT
  }
  printf("count %d\n", counts[0][1]);
  return 0;
}
