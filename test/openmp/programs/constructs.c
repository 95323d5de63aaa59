// Uses the constructs that the collector stands in front of, with times planted by sleeping, which other load
// on the machine can only lengthen. Tests find a directive's line by the name in its comment.
#include <errno.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

#define CASE __attribute__((noinline)) static long

enum { UNIT_US = 40000 };

CASE alternate(void) {
  long passed = 0;
#pragma omp parallel reduction(+ : passed) // alternate
  for (int turn = 0; turn < 4; turn++) {
    if (turn % 2 == omp_get_thread_num())
      usleep(UNIT_US);
#pragma omp barrier
    passed++;
  }
  return passed;
}

CASE queue(void) {
  long entered = 0, locked = 0;
  _Atomic int arrived = 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel // queue
  {
    arrived++;
#pragma omp critical
    {
      // However late the other thread is, it has to wait.
      while (arrived < omp_get_num_threads())
        usleep(100);
      entered += 1 + usleep(2 * UNIT_US);
    }
    omp_set_lock(&lock); // lock
    locked++;
    omp_unset_lock(&lock);
  }
  return entered + locked;
}

CASE tasks(void) {
  long done[8] = {0}, sum = 0;
#pragma omp parallel // tasks
#pragma omp single nowait
  {
#pragma omp taskloop num_tasks(4) shared(done)
    for (int i = 0; i < 4; i++)
      done[i] = i;
    for (int i = 4; i < 8; i++) {
#pragma omp task shared(done)
      done[i] = i + usleep(UNIT_US);
    }
  }
  for (int i = 0; i < 8; i++)
    sum += done[i];
  return sum;
}

CASE nested(void) {
  long count = 0;
  omp_set_max_active_levels(2);
#pragma omp parallel reduction(+ : count) // outer
  {
#pragma omp parallel num_threads(2) reduction(+ : count) // inner
    count += 1 + usleep(2 * UNIT_US);
  }
  return count;
}

CASE combined(void) {
  static long cells[100];
  long sum = 0, order = 0;
  long double wide = 0;
#pragma omp parallel for schedule(guided, 3)
  for (int i = 0; i < 100; i++)
    cells[i] = i;
#pragma omp parallel for schedule(runtime)
  for (int i = 0; i < 100; i++)
    cells[i] *= 2;
#pragma omp parallel sections
  {
    cells[1]++;
#pragma omp section
    cells[2]++;
  }
#pragma omp parallel
  {
    int chosen = 0;
#pragma omp single copyprivate(chosen)
    chosen = 7;
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 100; i++) {
#pragma omp ordered
      order = (3 * order + cells[i] + chosen) % 1000003;
    }
#pragma omp critical(named)
    wide += chosen;
  }
#ifndef ON_LIBOMP // libomp 14 lacks GOMP_parallel_reductions
#pragma omp parallel reduction(task, + : sum)
  {
#pragma omp task in_reduction(+ : sum)
    sum += 5;
  }
#endif
  return sum + order + (long)wide;
}

CASE often(void) {
  int kept = 0;
  for (int i = 0; i < 500; i++) {
#pragma omp parallel // often
    errno = EDOM;
    kept += errno == EDOM;
  }
  return kept > 0;
}

int main(void) {
  long (*const cases[])(void) = {alternate, queue, tasks, combined, often, nested};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    printf("%ld\n", cases[i]());
  return 0;
}
