// MPI transports watch for memory that goes back to the kernel, as they may have registered it with a network
// card. This asks for the same events, and counts those for its own blocks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 40 * 1000 * 1000, ROUNDS = 3 };

static char *volatile watched;
static volatile int seen;

static void note_unmapped(char *start, size_t length) {
  seen |= watched >= start && watched < start + length;
}

#ifdef UCX
#include <ucm/api/ucm.h>

static void on_event(ucm_event_type_t type, ucm_event_t *event, void *unused) {
  note_unmapped(event->vm_unmapped.address, event->vm_unmapped.size);
}

static int watch(void) {
  return ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, on_event, NULL);
}
#else
// In Open MPI's libopen-pal.
struct framework;
extern struct framework opal_memory_base_framework;
int mca_base_framework_open(struct framework *framework, int flags);
int opal_mem_hooks_register_release(void (*callback)(void *, size_t, void *, _Bool), void *data);

static void on_release(void *start, size_t length, void *unused, _Bool from_allocator) {
  note_unmapped(start, length);
}

static int watch(void) {
  return mca_base_framework_open(&opal_memory_base_framework, 0) ||
         opal_mem_hooks_register_release(on_release, NULL);
}
#endif

__attribute__((noinline)) static void make_buffer(void) {
  watched = malloc(SIZE);
  memset(watched, 1, SIZE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  printf("watching: %d\n", watch());
  for (int round = 0; round < ROUNDS; round++) {
    make_buffer();
    MPI_Bcast(watched, SIZE, MPI_CHAR, 0, MPI_COMM_WORLD);
    seen = 0;
    free(watched);
    printf("seen: %d\n", seen);
  }
  return MPI_Finalize();
}
