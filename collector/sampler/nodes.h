// Turns raw stacks into nodes of the process's call tree. For the writer thread.
#pragma once

#include "sampler/sample.h"
#include "writer/buffer.h"

// The node of a stack's innermost frame. New nodes go to `facts`.
uint64_t samples_find_node(struct buffer *facts, const struct sample *sample);
