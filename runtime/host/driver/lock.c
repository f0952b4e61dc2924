#include "lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_held;

void lock_runtime(void) {
  pthread_mutex_lock(&mutex);
  is_held = true;
}

bool lock_runtime_before(struct timespec deadline) {
  return is_held = !pthread_mutex_timedlock(&mutex, &deadline);
}

void unlock_runtime(void) {
  is_held = false;
  pthread_mutex_unlock(&mutex);
}

bool this_thread_holds_lock(void) { return is_held; }
