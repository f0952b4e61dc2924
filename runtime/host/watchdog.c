#include "watchdog.h"

#include "call.h"
#include "common/array.h"
#include "faults.h"
#include "launch.h"
#include "lifecycle.h"
#include "lock.h"
#include "ordering.h"
#include "report/errors.h"
#include "report/options.h"
#include "report/symbols.h"
#include "signals.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIGNAL_PATIENCE_SECONDS = 10 };

static unsigned long waits_begun;
static unsigned long waits_ended;
static pid_t watched_process;
static sem_t signal_came, signal_reported;
static bool is_reporting_signal;
static Signal caught;

void note_wait_begins(void) { __atomic_fetch_add(&waits_begun, 1, __ATOMIC_RELAXED); }
void note_wait_ends(void) { __atomic_fetch_add(&waits_ended, 1, __ATOMIC_RELAXED); }

static struct timespec after_seconds(int seconds) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  time.tv_sec += seconds;
  return time;
}

static bool wait_on(sem_t *semaphore, int seconds) {
  struct timespec deadline = after_seconds(seconds);
  while (sem_timedwait(semaphore, &deadline))
    if (errno != EINTR) return false;
  return true;
}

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

static void *synchronize(void *handle) {
  // This is no call of the program's, so the observer must pass it over.
  set_current_call(&(Call){.name = "cuCtxSynchronize"});
  if (!driver.cuCtxPushCurrent(handle)) driver.cuCtxSynchronize();
  return NULL;
}

bool wait_briefly_for(Context *context, int seconds) {
  pthread_t thread;
  struct timespec deadline = after_seconds(seconds);
  return start_thread(&thread, synchronize, context->handle) &&
         !pthread_timedjoin_np(thread, NULL, &deadline);
}

// Little is safe in a signal handler, so it hands the work to the watchdog and waits. So does a second thread
// that crashes.
static void on_signal(const Signal *signal) {
  if (getpid() != watched_process) return;
  if (__atomic_test_and_set(&is_reporting_signal, __ATOMIC_SEQ_CST)) {
    if (signal->is_crash && signal->is_fatal) sleep(SIGNAL_PATIENCE_SECONDS);
    return;
  }
  caught = *signal;
  sem_post(&signal_came);
  // If the process lives on, there is no hurry, and the interrupted thread may hold what the watchdog needs.
  if (signal->is_crash || signal->is_fatal || !this_thread_holds_lock())
    wait_on(&signal_reported, SIGNAL_PATIENCE_SECONDS);
  __atomic_clear(&is_reporting_signal, __ATOMIC_SEQ_CST);
}

static void report_crash(void) {
  static bool is_reported; // Some programs handle such signals all the time.
  if (is_reported && !caught.is_fatal) return;
  is_reported = true;
  if (caught.number == SIGSEGV || caught.number == SIGBUS)
    report_note("The host crashed with SIG%s at address %p", sigabbrev_np(caught.number), caught.address);
  else
    report_note("The host crashed with SIG%s", sigabbrev_np(caught.number));
  Frame *frames = frames_of_trace(trace_from_addresses(caught.return_addresses, caught.depth));
  report_frames("at", frames);
  frames_free(frames);
  if (recent_kernel(0)) report_note("    The last kernels launched, newest first:");
  for (unsigned age = 0; recent_kernel(age); ++age) {
    char *name = short_name(recent_kernel(age)->name);
    report_note("        %s", name);
    free(name);
  }
}

static void report_signal(void) {
  bool is_ending = caught.is_fatal || caught.is_crash;
  // A thread that crashed while it held the lock will never let go.
  bool is_locked = lock_runtime_before(after_seconds(is_ending ? 2 : SIGNAL_PATIENCE_SECONDS));
  if (!is_locked && !is_ending) return;
  FOR_EACH(context, is_ending ? all_contexts() : NULL)
    if ((*context)->channel && !(*context)->is_gone && !any_capture_is_open()) wait_briefly_for(*context, 1);
  report_device_faults();
  if (caught.is_crash) report_crash();
  if (is_ending) finish_run(0);
  if (is_locked) unlock_runtime();
}

static void end_if_stuck(void) {
  static unsigned long seen;
  static long stuck_seconds;
  unsigned long ended = __atomic_load_n(&waits_ended, __ATOMIC_SEQ_CST);
  stuck_seconds =
      __atomic_load_n(&waits_begun, __ATOMIC_SEQ_CST) != ended && ended == seen && any_device_fault()
          ? stuck_seconds + 1
          : 0;
  seen = ended;
  if (!options.hang_seconds || stuck_seconds <= options.hang_seconds) return;
  report_device_faults();
  if (!error_count()) return; // All were suppressed.
  report_note("The GPU has been busy for %ld seconds after a fault, so the run ends here. See the option "
              "hang_seconds.",
              options.hang_seconds);
  _exit(finish_run(0));
}

static void *watch(void *unused) {
  for (;;) {
    if (wait_on(&signal_came, 1)) {
      report_signal();
      sem_post(&signal_reported);
    } else if (lock_runtime_before(after_seconds(1))) {
      intercept_signals(on_signal);
      end_if_stuck();
      unlock_runtime();
    }
  }
  return unused;
}

void keep_watch(void) {
  pthread_t thread;
  if (watched_process != getpid()) {
    sem_init(&signal_came, 0, 0);
    sem_init(&signal_reported, 0, 0);
    if (!start_thread(&thread, watch, NULL)) return;
    pthread_detach(thread);
    watched_process = getpid();
  }
  intercept_signals(on_signal);
}
