// Packs the queued calls on its standard input, and writes their chunks to its standard output.
#include <stdio.h>

#include "mpi/packing.h"

static uint8_t queued[1 << 22];

int main(void) {
  size_t length = fread(queued, 1, sizeof queued, stdin);
  struct buffer chunks = {0};
  packing_write(&chunks, 0, 0, queued, length);
  return chunks.failed || fwrite(chunks.block.data, 1, chunks.length, stdout) != chunks.length;
}
