// The program's calls of CUDA's functions, as CUPTI reports them on the calling thread.
#pragma once

#include "cuda/cupti_abi.h"
#include "unwind/unwind.h"

// Asks for the functions that start work, wait, allocate or choose a device. Others cost the program nothing.
void calls_subscribe(void *subscriber);

void calls_note(uint32_t domain, uint32_t id, const struct cupti_call *call, struct caller callback);
void calls_note_context(void *context, struct caller callback);
