// Has the symbols of a CPython of version -DVERSION, but none of its structures. Its thread state and frames
// are random words, which are valid addresses often enough to be followed.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 4096 };

const unsigned long Py_Version = VERSION;
char _PyRuntime[4096] = "xdebugpy", PyCode_Type[8];
static uintptr_t noise[WORDS];

uintptr_t PyGILState_GetThisThreadState(void) {
  return (uintptr_t)noise;
}

int _Py_IsFinalizing(void) {
  return 0;
}

static uintptr_t random_word(void) {
  const uintptr_t choices[] = {(uintptr_t)&noise[rand() % WORDS], (uintptr_t)&noise[rand() % WORDS],
                               (uintptr_t)&noise[rand() % WORDS], (uintptr_t)PyCode_Type,
                               (uintptr_t)rand() % 256,           (uintptr_t)rand() << (rand() % 40)};
  return choices[rand() % 6];
}

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void) {
  for (int i = 0; i < WORDS; i++)
    noise[i] = random_word();
}

void PyEval_EvalCode(void) {
  for (int round = 0; round < 1500; round++)
    _PyEval_EvalFrameDefault();
}

int main(void) {
  PyEval_EvalCode();
  puts("done");
}
