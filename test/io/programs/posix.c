// System calls and stdio. The second argument picks what is done with the files.
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "layers.h"

static long blocks;

// Two files are written in turn, in requests of different sizes. Then one is read, and the other is removed.
static void several(void) {
  double large = 0;
  double small = 0;
  int files[] = {open("large.dat", O_CREAT | O_RDWR, 0644), open("small.dat", O_CREAT | O_WRONLY, 0644)};
  for (long i = 0; i < blocks; i++) {
    compute();
    TIMED(large, check(write(files[0], block, BLOCK_BYTES) > 0, "write"));
    TIMED(small, for (int j = 0; j < 100; j++) check(write(files[1], block, 100) > 0, "write"));
  }
  for (long i = 0; i < blocks; i++)
    TIMED(large, check(pread(files[0], block, BLOCK_BYTES, i * BLOCK_BYTES) > 0, "pread"));
  print_file("large.dat", large, blocks * BLOCK_BYTES, blocks * BLOCK_BYTES);
  print_file("small.dat", small, 0, blocks * 100 * 100);
}

static void stdio(void) {
  double binary = 0;
  double text = 0;
  FILE *files[] = {fopen("binary.dat", "w+"), fopen("text.dat", "w")};
  for (long i = 0; i < blocks; i++) {
    compute();
    TIMED(binary, for (int j = 0; j < BLOCK_VALUES; j += 64) fwrite(block + j, sizeof *block, 64, files[0]));
    TIMED(text, for (int j = 0; j < 1000; j++) fprintf(files[1], "%23.15e\n", block[j]));
  }
  TIMED(binary, rewind(files[0]));
  for (long i = 0; i < blocks; i++)
    TIMED(binary, check(fread(block, BLOCK_BYTES, 1, files[0]) == 1, "fread"));
  fclose(files[1]);
  print_file("binary.dat", binary, blocks * BLOCK_BYTES, blocks * BLOCK_BYTES);
  print_file("text.dat", text, 0, blocks * 1000 * 24);
}

// Each file has the same descriptor, and lives for less than the time between two samples.
static void short_lived(void) {
  double kept = 0;
  double removed = 0;
  for (long i = 0; i < blocks; i++) {
    char name[32];
    int file;
    compute();
    snprintf(name, sizeof name, "step%ld.dat", i);
    TIMED(kept, file = open(name, O_CREAT | O_WRONLY, 0644);
          check(write(file, block, BLOCK_BYTES) > 0, "write"); close(file));
    TIMED(removed, file = open("scratch.dat", O_CREAT | O_WRONLY, 0644);
          check(write(file, block, BLOCK_BYTES / 2) > 0, "write"); close(file); unlink("scratch.dat"));
  }
  print_file("step*.dat", kept, 0, blocks * BLOCK_BYTES);
  print_file("scratch.dat", removed, 0, blocks * BLOCK_BYTES / 2);
}

// A checkpoint is written over again and again, beside a file that grows.
static void rewritten(void) {
  double checkpoint = 0;
  double history = 0;
  int files[] = {open("checkpoint.dat", O_CREAT | O_WRONLY, 0644),
                 open("history.dat", O_CREAT | O_WRONLY, 0644)};
  for (long i = 0; i < blocks; i++) {
    compute();
    TIMED(checkpoint, for (long j = 0; j < 4; j++)
                          check(pwrite(files[0], block, BLOCK_BYTES, j * BLOCK_BYTES) > 0, "pwrite"));
    TIMED(history, check(write(files[1], block, BLOCK_BYTES) > 0, "write"));
  }
  print_file("checkpoint.dat", checkpoint, 0, 4 * blocks * BLOCK_BYTES);
  print_file("history.dat", history, 0, blocks * BLOCK_BYTES);
}

static void *write_own_file(void *name) {
  long count = strcmp(name, "first.dat") == 0 ? blocks : blocks / 2;
  double seconds = 0;
  int file = open(name, O_CREAT | O_WRONLY, 0644);
  for (long i = 0; i < count; i++)
    TIMED(seconds, check(write(file, block, BLOCK_BYTES) > 0, "write"));
  print_file(name, seconds, 0, count * BLOCK_BYTES);
  return NULL;
}

// One after the other, so that neither waits for a CPU.
static void threads(void) {
  char *names[] = {"first.dat", "second.dat"};
  for (int i = 0; i < 2; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_own_file, names[i]);
    pthread_join(thread, NULL);
  }
}

static void synced(void) {
  double seconds = 0;
  int file = open("synced.dat", O_CREAT | O_WRONLY, 0644);
  for (long i = 0; i < blocks / 4; i++) {
    compute();
    TIMED(seconds, check(write(file, block, BLOCK_BYTES) > 0, "write"); fsync(file));
  }
  print_file("synced.dat", seconds, 0, blocks / 4 * BLOCK_BYTES);
}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(void);
  } uses[] = {{"several", several},     {"stdio", stdio},     {"short-lived", short_lived},
              {"rewritten", rewritten}, {"threads", threads}, {"synced", synced}};
  blocks = atol(argv[1]);
  for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
    if (argc == 3 && strcmp(argv[2], uses[i].name) == 0)
      uses[i].run();
  return 0;
}
