// A thread that ends takes 3,000 page faults. Then the main thread takes 1,000, and lives to the end.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static void *touch(void *pages) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)pages * page;
  volatile char *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void *)block, size, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < size; at += page)
    block[at] = 1;
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, touch, (void *)3000);
  pthread_join(thread, NULL);
  touch((void *)1000);
  return 0;
}
