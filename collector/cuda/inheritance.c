#include "cuda/inheritance.h"

#include "core/compiler.h"
#include "core/process.h"

static bool has_started, is_inherited;

bool cuda_note_start(void) {
  return COMPARE_AND_SWAP(has_started, false, true);
}

void cuda_note_fork(void) {
  is_inherited = has_started;
}

bool cuda_is_inherited(void) {
  return is_inherited;
}

bool cuda_is_recorded(void) {
  return process_is_recorded() && !is_inherited;
}
