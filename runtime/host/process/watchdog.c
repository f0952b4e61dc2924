#include "watchdog.h"

#include "ending.h"
#include "host/calls/call.h"
#include "host/context/waits.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/driver/threads.h"
#include "host/faults/log.h"
#include "report/errors.h"
#include "report/options.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

enum {
  TICK_MILLISECONDS = 250,
  TICKS_PER_SECOND = 4,
  PATIENCE_MILLISECONDS = 10000,
  RETRY_MICROSECONDS = 250
};

// What another thread asks of the watchdog, since little is safe in a signal handler.
typedef struct {
  bool is_ending, waits_for_kernels;
  const Signal *crash;
  int status; // To be made final.
} Request;

static pid_t watched_process;
static sem_t request_made, request_served;
static bool is_serving;
static Request request;
static Signal crash;

static bool wait_on(sem_t *semaphore, long milliseconds) {
  struct timespec deadline = after_milliseconds(milliseconds);
  while (sem_timedwait(semaphore, &deadline))
    if (errno != EINTR) return false;
  return true;
}

// A second thread that would end the process lets the first one finish.
static int ask_watchdog(Request own) {
  if (__atomic_test_and_set(&is_serving, __ATOMIC_SEQ_CST)) {
    struct timespec deadline = after_milliseconds(PATIENCE_MILLISECONDS);
    do {
      if (!own.is_ending || has_passed(deadline)) return own.status;
      usleep(RETRY_MICROSECONDS);
    } while (__atomic_test_and_set(&is_serving, __ATOMIC_SEQ_CST));
  }
  request = own;
  if (own.crash) request.crash = &crash, crash = *own.crash;
  sem_post(&request_made);
  if (!wait_on(&request_served, PATIENCE_MILLISECONDS)) return own.status;
  own.status = request.status;
  __atomic_clear(&is_serving, __ATOMIC_SEQ_CST);
  return own.status;
}

// The program's own handler may deal with the signal, as some do all the time, or else end the process
// unseen.
static void on_signal(const Signal *signal) {
  static bool has_waited;
  if (getpid() != watched_process) return;
  if (signal->is_fatal) {
    ask_watchdog((Request){true, true, signal->is_crash ? signal : NULL, 0});
  } else if (!this_thread_holds_lock()) {
    bool waits = signal->is_crash && !__atomic_test_and_set(&has_waited, __ATOMIC_RELAXED);
    if (waits || any_record_is_unread()) ask_watchdog((Request){.waits_for_kernels = waits});
  }
}

int end_run_abruptly(int status) {
  if (getpid() == watched_process) return ask_watchdog((Request){true, true, crash_being_handled(), status});
  return error_count() ? finish_run(status) : status;
}

void report_faults_so_far(void) {
  if (getpid() == watched_process) ask_watchdog((Request){.waits_for_kernels = true});
}

static void serve(void) {
  static bool has_ended;
  // A thread that crashed while it held the lock will never let go.
  bool is_locked = lock_runtime_before(after_milliseconds(2000));
  if (!is_locked && !request.is_ending) return;
  probe_contexts();
  // Waiting would break a capture.
  if (request.is_ending && !has_ended && !any_capture_is_open())
    collect_last_faults(1);
  else if (request.waits_for_kernels && !request.is_ending && !any_capture_has_begun())
    wait_for_kernels();
  report_device_faults();
  if (request.crash && !has_ended) report_crash(request.crash);
  if (request.is_ending)
    request.status = finish_run(request.status);
  else if (!has_ended)
    save_documents();
  has_ended |= request.is_ending;
  end_probing();
  if (is_locked) unlock_runtime();
}

// The program reads a record soon enough if it is waiting for the kernel, and then has the full count of
// threads.
static void report_unread_faults(Waits waits) {
  enum { TICKS_UNREAD = 2, TICKS_UNREAD_IN_WAIT = 8 };
  static unsigned ticks;
  ticks = any_record_is_unread() ? ticks + 1 : 0;
  if (ticks >= (waits.begun == waits.ended + waits.in_vain ? TICKS_UNREAD : TICKS_UNREAD_IN_WAIT)) {
    probe_contexts();
    report_device_faults();
    end_probing();
    ticks = 0;
  }
  save_documents();
}

// A dropped access can keep a kernel in a loop for ever, and kernels have no exit of their own.
static void end_if_stuck(Waits waits) {
  static Waits seen;
  static long stuck_ticks;
  bool is_waiting = waits.begun != waits.ended + seen.in_vain;
  stuck_ticks =
      is_waiting && waits.ended == seen.ended && any_device_fault() && error_count() ? stuck_ticks + 1 : 0;
  seen = waits;
  if (!options.hang_seconds || stuck_ticks <= options.hang_seconds * TICKS_PER_SECOND) return;
  probe_contexts();
  report_last_device_faults();
  report_note("The GPU has been busy for %ld seconds after a fault, so the run ends here. See the option "
              "hang_seconds.",
              options.hang_seconds);
  _exit(finish_run(0));
}

static void *watch(void *unused) {
  for (;;) {
    if (wait_on(&request_made, TICK_MILLISECONDS)) {
      serve();
      sem_post(&request_served);
    } else if (lock_runtime_before(after_milliseconds(TICK_MILLISECONDS))) {
      intercept_signals(on_signal);
      report_unread_faults(count_waits());
      end_if_stuck(count_waits());
      unlock_runtime();
    }
  }
  return unused;
}

void keep_watch(void) {
  pthread_t thread;
  if (watched_process != getpid()) {
    sem_init(&request_made, 0, 0);
    sem_init(&request_served, 0, 0);
    is_serving = false;
    if (!start_thread(&thread, watch, NULL)) return;
    pthread_detach(thread);
    watched_process = getpid();
  }
  intercept_signals(on_signal);
}
