// A program with an interpreter inside, which it starts twice. With -DLOADED it takes the library that its
// argument names, and unloads it each time.
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static const char script[] = "import time\n"
                             "def hook():\n"
                             "    end = time.thread_time() + 0.06\n"
                             "    while time.thread_time() < end: sum(range(20000))\n"
                             "hook()\n";

#ifdef LOADED
#define CALL(name, ...) ((int (*)())dlsym(library, #name))(__VA_ARGS__)
#else
int Py_Initialize(), PyRun_SimpleString(), Py_FinalizeEx();
// Naming a variable of the library can make the linker copy it into the program.
extern char PyCode_Type[];
#define CALL(name, ...) name(__VA_ARGS__)
#endif

__attribute__((noinline)) static int run_script(void *library) {
  CALL(Py_Initialize);
  return CALL(PyRun_SimpleString, script) + CALL(Py_FinalizeEx);
}

__attribute__((noinline)) static void solve(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
    for (volatile int i = 0; i < 100000; i++) {
    }
}

int main(int count, char **words) {
  int status = 0;
  for (int round = 0; round < 2; round++) {
#ifdef LOADED
    void *library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    status |= run_script(library) | dlclose(library);
#else
    status |= run_script(NULL) | !PyCode_Type[0];
#endif
    solve();
  }
  return status;
}
