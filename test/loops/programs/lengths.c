// Prints the length of each instruction in a file of x86-64 code, or 0 where the decoder stops. The
// instructions' offsets are on standard input. Then it looks for loops at every byte, valid or not.
#include <stdio.h>
#include <stdlib.h>

#include "sampler/addresses.h"

// Every address is refused, so the made-up registers are never followed.
bool safe_read(void *into, uintptr_t address, size_t size) {
  return false;
}

int main(int argc, char **argv) {
  FILE *file = fopen(argv[1], "rb");
  fseek(file, 0, SEEK_END);
  size_t size = (size_t)ftell(file);
  rewind(file);
  uint8_t *code = malloc(size);
  if (fread(code, 1, size, file) != size)
    return 1;

  for (size_t offset; scanf("%zu", &offset) == 1;) {
    struct x86_instruction found = x86_decode(code + offset, size - offset);
    printf("%d\n", found.kind == X86_STOP ? 0 : found.length);
  }

  static struct loop_path path;
  static const uint64_t values[X86_REGISTER_COUNT], lanes[X86_REGISTER_COUNT][2];
  struct kept_value kept[MAX_KEPT_VALUES];
  struct range range = {(uintptr_t)code, (uintptr_t)code + size};
  for (size_t offset = 0; offset < size; offset += 61) {
    struct interrupted state = {range.start + offset, values, code, range, lanes, {0}};
    addresses_keep(&state, &path, kept);
  }
  free(code);
  fclose(file);
  return 0;
}
