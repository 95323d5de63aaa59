// Feeds samples of pwrite, on a made-up clock, to the part that notices a file being gone over again.
#include <assert.h>

#include "core/subsystem.h"
// With no hooks to register, the compiler drops what this test does not call.
#undef SUBSYSTEM
#define SUBSYSTEM(...)
#include "io/io.c" // NOLINT(bugprone-suspicious-include)

enum { BYTES = 4096, MICROSECOND = 1000, PERIOD = 5000 * MICROSECOND };

static uint64_t cpu_ns, furthest_offset;
static struct io_thread io;
static struct thread thread = {.locals[ORDER_OF_IO] = &io};

int clock_gettime(clockid_t clock, struct timespec *time) {
  assert(clock == CLOCK_THREAD_CPUTIME_ID);
  *time = (struct timespec){.tv_nsec = (long)cpu_ns};
  return 0;
}

struct file_call file_call_by_stack(const ucontext_t *context, struct stack_bounds stack) {
  return (struct file_call){FILE_WRITE, .takes_offset = true};
}

size_t path_of_call(pid_t tid, struct file_call call, const uintptr_t *arguments, char *path) {
  return strlen(strcpy(path, "/data"));
}

size_t path_of_descriptor(pid_t tid, int descriptor, char *path) {
  return 0;
}

uint32_t files_find(struct buffer *facts, char *path, size_t length) {
  return FILE_BEYOND_LIMIT + 1;
}

uint32_t files_find_missing(struct buffer *facts, char *path, size_t length) {
  return FILE_UNKNOWN;
}

bool files_advance(uint32_t file, enum file_operation operation, uint64_t offset) {
  bool is_further = offset > furthest_offset;
  furthest_offset = offset;
  return is_further;
}

uint64_t samples_find_node(struct buffer *facts, const struct sample *sample) {
  return 1;
}

void writer_wake(void) {}

// A sample comes `after_ns` after the last, as a write at `offset` returns.
static const struct row *sample_write(uint64_t after_ns, long offset) {
  static const struct sample sample = {.header.periods = 1};
  ucontext_t context = {.uc_mcontext.gregs = {[REG_RAX] = BYTES, [REG_RDI] = 3, [REG_R10] = offset}};
  cpu_ns += after_ns;
  io_note_sample(&thread, &context, &sample);
  drain_thread(&(struct turn){0}, &thread);
  return find_row(&io, 1, FILE_BEYOND_LIMIT + 1, FILE_WRITE, BYTES);
}

int main(void) {
  assert(sample_write(PERIOD, 0)->returns == 0);
  // The same call, twice more: its time counts, and it has not gone back.
  assert(sample_write(20 * MICROSECOND, 0)->returns == 0);
  assert(sample_write(20 * MICROSECOND, 0)->periods == 3);
  assert(sample_write(PERIOD, BYTES)->returns == 0);
  // A period later, the same place is a second write.
  assert(sample_write(PERIOD, BYTES)->returns == 1);
  // So is an earlier place, however soon.
  assert(sample_write(20 * MICROSECOND, 0)->returns == 2);
  return 0;
}
