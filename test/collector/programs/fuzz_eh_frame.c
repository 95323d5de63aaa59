// A libFuzzer target for the unwinder's parser; scripts/fuzz.sh builds it. An input is a module's only
// segment, starting with .eh_frame_hdr. With -DREPLAY it needs no libFuzzer: it runs each file that it is
// given with seeded damage, and prints how many rules it found.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "unwind/expression.h"
#include "unwind/rule.h"

enum { STACK_WORDS = 64, TABLE_OFFSET = 12, ROW_SIZE = 8, MAX_ROWS = 24 };

static long rule_count, expression_count;

// Stands for the kernel, so that a run does not depend on what this process has mapped.
bool safe_read(void *copy, uintptr_t address, size_t length) {
  (void)copy, (void)address, (void)length;
  return false;
}

static void evaluate(const struct module *module, int32_t position) {
  static uintptr_t stack[STACK_WORDS];
  struct registers registers = {.mapped_stack = {(uintptr_t)stack, (uintptr_t)(stack + STACK_WORDS)}};
  for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
    registers.values[i] = (uintptr_t)&stack[STACK_WORDS / 2];
  uintptr_t result = 0;
  expression_count += expression_evaluate(module, position, &registers, (uintptr_t)stack, &result);
}

static void try_address(const struct module *module, uintptr_t address) {
  struct rule rule;
  if (!rule_compute(module, address, &rule))
    return;
  rule_count++;
  assert(rule.frame_register < ARCH_REGISTER_COUNT);
  if (rule.frame_is_expression)
    evaluate(module, rule.frame_value);
  for (int i = 0; i < ARCH_REGISTER_COUNT; i++) {
    assert(rule.recoveries[i] <= RECOVER_EXPRESSION);
    if (rule.recoveries[i] >= RECOVER_AT_EXPRESSION)
      evaluate(module, rule.values[i]);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uintptr_t start = (uintptr_t)data;
  struct module module = {.eh_frame_header = start, .readable = {{start, start + size}}};
  // A few places in each function that the table names.
  for (size_t row = 0; row < MAX_ROWS && TABLE_OFFSET + (row + 1) * ROW_SIZE <= size; row++) {
    int32_t function = 0;
    memcpy(&function, data + TABLE_OFFSET + row * ROW_SIZE, sizeof function);
    for (uintptr_t offset = 1; offset <= 4096; offset *= 8)
      try_address(&module, start + (uintptr_t)(intptr_t)function + offset);
  }
  try_address(&module, start);
  return 0;
}

#ifdef REPLAY
enum { LARGEST_INPUT = 65536, ROUNDS = 2000, MAX_CHANGES = 8 };

int main(int argc, char **argv) {
  static uint8_t original[LARGEST_INPUT];
  unsigned seed = 1;
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "rb");
    size_t whole = fread(original, 1, sizeof original, file);
    fclose(file);
    for (int round = 0; round < ROUNDS; round++) {
      size_t size = round % 4 == 3 ? 1 + (size_t)rand_r(&seed) % whole : whole;
      uint8_t *input = memcpy(malloc(size), original, size);
      for (int change = 0; change < round % MAX_CHANGES; change++)
        input[(size_t)rand_r(&seed) % size] = (uint8_t)rand_r(&seed);
      LLVMFuzzerTestOneInput(input, size);
      free(input);
    }
  }
  printf("{\"rules\": %ld, \"expressions\": %ld}\n", rule_count, expression_count);
}
#endif
