#include "watchdog.h"

#include "call.h"
#include "faults.h"
#include "lifecycle.h"
#include "lock.h"
#include "report/errors.h"
#include "report/options.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_ulong waits_begun;
static atomic_ulong waits_ended;

void note_wait_begins(void) { atomic_fetch_add_explicit(&waits_begun, 1, memory_order_relaxed); }
void note_wait_ends(void) { atomic_fetch_add_explicit(&waits_ended, 1, memory_order_relaxed); }

// The program's signals stay with the program's threads.
static bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool has_started = !pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return has_started;
}

static void *watch(void *unused) {
  for (unsigned long seen = 0, stuck_seconds = 0;; sleep(1)) {
    unsigned long ended = waits_ended;
    bool is_waiting = waits_begun != ended && ended == seen;
    seen = ended;
    lock_runtime();
    stuck_seconds = is_waiting && any_device_fault() ? stuck_seconds + 1 : 0;
    if (stuck_seconds > (unsigned long)options.hang_seconds) {
      report_device_faults();
      report_note("The GPU has been busy for %ld seconds after a fault, so the run ends here. See the option "
                  "hang_seconds.",
                  options.hang_seconds);
      _exit(finish_run(0));
    }
    unlock_runtime();
  }
  return unused;
}

void watch_for_hang(void) {
  static bool is_watching;
  pthread_t thread;
  if (is_watching || !options.hang_seconds) return;
  is_watching = start_thread(&thread, watch, NULL);
  if (is_watching) pthread_detach(thread);
}

static void *synchronize(void *handle) {
  // This is no call of the program's, so the observer must pass it over.
  set_current_call(&(Call){.name = "cuCtxSynchronize"});
  if (!driver.cuCtxPushCurrent(handle)) driver.cuCtxSynchronize();
  return NULL;
}

bool wait_briefly_for(Context *context) {
  enum { PATIENCE_SECONDS = 10 };
  pthread_t thread;
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  return start_thread(&thread, synchronize, context->handle) &&
         !pthread_timedjoin_np(thread, NULL, &deadline);
}
