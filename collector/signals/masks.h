// Keeps the sampling signal coming to a thread that blocks all signals. The thread still reads back the mask
// that it set.
#pragma once

#include <signal.h>
#include <stdbool.h>

// The real pthread_sigmask.
int masks_set(int how, const sigset_t *signals, sigset_t *previous);

// Opens the calling thread's mask. A new thread inherits what its maker believed.
void masks_attach(bool maker_blocks_sampling);

// What the calling thread believes.
bool masks_program_blocks_sampling(void);
void masks_note_program_blocks_sampling(bool blocks);

// Round fork: before, in the parent, in the child. The new process gets the mask that the program set, and on
// kernels before 4.19 a signal makes fork start again, for ever in a large process.
void masks_hold_sampling(void);
void masks_release_sampling(void);
void masks_hand_to_program(void);

// Round exec. The first really blocks the sampling signal if the program believes it to be blocked, and says
// whether that changed anything.
bool masks_block_as_program_did(void);
void masks_unblock_sampling(void);
