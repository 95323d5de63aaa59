// Records that describe the process, its threads and its modules. Each writes only what is new.
#pragma once

#include "core/thread.h"
#include "writer/buffer.h"

// Called once, before the writer thread exists. A forked child keeps what its parent found.
void facts_start(void);

void facts_write_process(struct buffer *facts);
void facts_write_thread(struct buffer *facts, struct thread *thread);
void facts_write_modules(struct buffer *facts);

// The clocks and the process's use of CPU and memory, as of now.
void facts_write_status(struct buffer *facts);

// Keeps the CPU time of a writer thread that is about to end, so that it is not taken for the program's.
void facts_note_writers_end(void);
