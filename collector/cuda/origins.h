// Which call started a kernel or a copy. CUPTI gives both the same correlation number.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// False when memory ran out.
bool origins_start(void);

// `site` is the id of the call's entry.
void origins_note(uint32_t correlation, uint32_t site);

// 0 when unknown.
uint32_t origins_find(uint32_t correlation);
