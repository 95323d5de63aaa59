// Its first thread starts after its second. With LIBRARY, this is the pthread_create that holds it back.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#include "burn.h"

extern sem_t second_has_started;

#ifdef LIBRARY

sem_t second_has_started;
int holds_next_thread;
static void *(*held_routine)(void *);

static void *start_late(void *argument) {
  sem_wait(&second_has_started);
  return held_routine(argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
  __typeof__(&pthread_create) create = dlsym(RTLD_NEXT, "pthread_create");
  if (holds_next_thread) {
    holds_next_thread = 0;
    held_routine = routine;
    routine = start_late;
  }
  return create(thread, attributes, routine, argument);
}

#else

extern int holds_next_thread;

FRAME static void *made_first(void *unused) {
  burn(0.05);
  return unused;
}

FRAME static void *made_second(void *unused) {
  sem_post(&second_has_started);
  burn(0.06);
  return unused;
}

int main(void) {
  pthread_t first, second;
  sem_init(&second_has_started, 0, 0);
  holds_next_thread = 1;
  pthread_create(&first, NULL, made_first, NULL);
  pthread_create(&second, NULL, made_second, NULL);
  pthread_join(first, NULL);
  pthread_join(second, NULL);
  return 0;
}

#endif
