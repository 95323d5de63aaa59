// Writes what has changed of the heap's sites. For the writer thread.
#pragma once

#include "writer/buffer.h"

enum permanence {
  IN_SNAPSHOT, // it will be overwritten, so the next reading can't build on it
  APPENDED,
  FINAL,
};

// New stack nodes go to `facts`.
void site_records_write(struct buffer *records, struct buffer *facts, enum permanence permanence);
