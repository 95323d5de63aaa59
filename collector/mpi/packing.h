// Packs the calls that a thread has queued into chunks. For the writer thread.
//
// A program makes the same calls step after step, so a call is stored as a reference to an earlier one like
// it, as in LZ77, and only its times are new. Each chunk stands alone, so that a reader can start at any.
// docs/reference/format.md has the encoding.
#pragma once

#include "writer/buffer.h"

// `queued` is as timeline.c encodes it, and `start` is the exit of the call before. Returns that of the last.
ticks_t packing_write(struct buffer *chunks, uint32_t thread, ticks_t start, const uint8_t *queued,
                      size_t length);
