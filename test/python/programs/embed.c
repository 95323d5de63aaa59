// A program with an interpreter inside, which it starts twice. With -DLOADED it takes the library that its
// argument names, and unloads it each time.
#include <dlfcn.h>
#include <stddef.h>

static const char script[] = "def hook():\n"
                             "    for _ in range(8000000): pass\n"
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
  for (volatile int i = 0; i < 60000000; i++) {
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
