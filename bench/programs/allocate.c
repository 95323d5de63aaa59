// Prints the nanoseconds that a malloc and its free take, at best, in several patterns.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 15, BATCH = 1000, PAIRS = 200 * BATCH };

static void *volatile blocks[BATCH];

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

// Allocates `batch` blocks of `size` bytes or up to `spread` more, and then frees them.
static void measure(const char *label, int batch, size_t size, size_t spread) {
  double best = 1e18;
  for (int round = 0; round < ROUNDS; round++) {
    double start = now_ns();
    for (int done = 0; done < PAIRS; done += batch) {
      for (int i = 0; i < batch; i++)
        blocks[i] = malloc(size + ((size_t)i * 40503 & spread));
      for (int i = 0; i < batch; i++)
        free(blocks[i]);
    }
    double taken = now_ns() - start;
    best = taken < best ? taken : best;
  }
  printf("%s %.2f\n", label, best / PAIRS);
}

static void *idle(void *unused) {
  pause();
  return unused;
}

int main(void) {
  // As in any MPI or OpenMP process. glibc's malloc takes no locks until there is a second thread.
  pthread_t thread;
  pthread_create(&thread, NULL, idle, NULL);
  measure("small", 1, 64, 0);
  measure("large", 1, 32768, 0);
  measure("mixed", BATCH, 16, 127);
  for (int i = 0; i < 200000; i++)
    memset(blocks[0] = malloc(1000), 1, 1000);
  measure("mixed-in-heap", BATCH, 16, 127);
  return 0;
}
