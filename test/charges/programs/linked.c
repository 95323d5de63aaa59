// Spends its CPU time in zlib, in libc's and libm's variants for this processor, and in a loop of its own.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

enum { SIZE = 1 << 18 };
static unsigned char input[SIZE], output[2 * SIZE];
static volatile double sum;
static volatile size_t length = SIZE;

static void pack(void) {
  uLongf size = sizeof output;
  compress2(output, &size, input, SIZE, 6);
}

static void copy(void) {
  for (int i = 0; i < 100; i++)
    memcpy(output, input, length);
}

static void waves(void) {
  for (int i = 0; i < 100000; i++)
    sum = sin(sum + i);
}

static void deflate_spectrum(void) {
  for (int i = 0; i < 1000000; i++)
    sum = sum / 2 + 1;
}

static void repeat(void (*work)(void)) {
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 8;)
    work();
}

int main(void) {
  for (int i = 0; i < SIZE; i++)
    input[i] = random() % 16;
  repeat(pack);
  repeat(copy);
  repeat(waves);
  repeat(deflate_spectrum);
  return 0;
}
