#include "threads.h"

#include <signal.h>

enum { NANOSECONDS_PER_MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool has_started = !pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return has_started;
}

struct timespec after_milliseconds(long milliseconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  long nanoseconds = now.tv_nsec + milliseconds * NANOSECONDS_PER_MILLISECOND;
  return (struct timespec){now.tv_sec + nanoseconds / NANOSECONDS_PER_SECOND,
                           nanoseconds % NANOSECONDS_PER_SECOND};
}

bool has_passed(struct timespec deadline) {
  struct timespec now = after_milliseconds(0);
  return now.tv_sec != deadline.tv_sec ? now.tv_sec > deadline.tv_sec : now.tv_nsec >= deadline.tv_nsec;
}
