// Encodes loop samples. For the writer thread.
#pragma once

#include "sampler/loop_samples.h"

void loop_records_write(struct buffer *facts, struct thread *thread, const struct loop_sample *sample);
