// This process's file, made on the first append. After any failure there is one warning and no more writing.
// For the writer thread alone, but for file_hold and file_let_go.
#pragma once

#include "writer/buffer.h"

// Gives the calling thread descriptors of its own, which the program can neither close nor reuse.
void file_isolate_descriptors(void);
bool file_has_own_descriptors(void);

// Appends the buffer's chunks, and empties it.
void file_append(struct buffer *chunks);

// Replaces the older of two snapshots, so that a kill in mid-write leaves the other. Empties the buffer.
void file_write_snapshot(struct buffer *chunks, ticks_t now);

void file_close(void);

// Between two writer threads, the program's thread holds the file open, or its folder if there is no file
// yet: in the next namespace the path may lead nowhere. It lets go once the next writer has isolated its
// descriptors.
void file_hold(void);
void file_let_go(bool has_next_writer);
