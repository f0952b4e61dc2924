// Queued work. It runs when a call needs it to, or when the host seems to be waiting outside the driver.
#include "fake.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { TICK_MICROSECONDS = 1000, BUSY_TICKS = 20, OWN_KERNEL_TICKS = 20, OTHER_KERNEL_TICKS = 1500 };

struct Work {
  Operation operation;
  CUstream stream;
  pthread_t thread;
  Work **after; // These have to end before it starts.
  Work *behind; // This has to start before it does.
  bool has_started, has_ended;
  uint64_t round; // The last in which it was tried.
};

static Work **pending;
static uint64_t round_number;
static const Work *sleeper; // The kernel that last held work up.

static bool perform(Operation *operation) {
  char *to = (char *)operation->to;
  switch (operation->kind) {
  case DO_KERNEL: return run_kernel(operation);
  case DO_COPY: memmove(to, (void *)operation->from, operation->size); break;
  case DO_SET:
    for (size_t i = 0; i < operation->size; ++i)
      to[i] = (char)(operation->value >> i % operation->element * 8);
    break;
  case DO_FREE: finish_free(operation->to, operation->value); break;
  case DO_NOTHING: break;
  }
  return true;
}

// Runs the work and only what it depends on. Returns whether it has ended.
static bool advance(Work *work) {
  if (!work || work->has_ended) return true;
  if (work->round == round_number) return false;
  work->round = round_number;
  FOR_EACH(earlier, work->after)
    if (!advance(*earlier)) return false;
  if (work->behind && !work->behind->has_started) advance(work->behind);
  if (work->behind && !work->behind->has_started) return false;
  arrfree(work->after);
  work->has_started = true;
  work->has_ended = perform(&work->operation);
  if (!work->has_ended) sleeper = work;
  return work->has_ended;
}

static bool try_to_end(Work *work) {
  ++round_number;
  return advance(work);
}

void run_all_work(void) {
  size_t left = 0;
  ++round_number;
  FOR_EACH(work, pending)
    if (!advance(*work)) pending[left++] = *work;
  arrsetlen(pending, left);
}

static void *run_in_background(void *unused) {
  for (uint64_t tick = 1, calls = 0;; ++tick) {
    usleep(TICK_MICROSECONDS);
    lock();
    if (calls == call_count() || tick % BUSY_TICKS == 0) run_all_work();
    calls = call_count();
    unlock();
  }
  return unused;
}

static void start_background(void) {
  pthread_t thread;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_create(&thread, NULL, run_in_background, NULL) || pthread_detach(thread)) abort();
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool is_one(const char *variable) {
  const char *value = getenv(variable);
  return value && !strcmp(value, "1");
}

Work *end_of_stream(CUstream stream) {
  CUstream legacy = stream->context->legacy;
  Work *end = keep(sizeof *end);
  arrput(end->after, stream->last);
  if (!(stream->flags & CU_STREAM_NON_BLOCKING)) arrput(end->after, legacy->last);
  FOR_EACH(work, stream == legacy ? pending : NULL)
    if ((*work)->stream->context == stream->context && !((*work)->stream->flags & CU_STREAM_NON_BLOCKING))
      arrput(end->after, *work);
  return end;
}

Work *enqueue(CUstream stream, Operation operation, Work *after) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_background);
  Work *work = end_of_stream(stream);
  work->operation = operation;
  work->stream = stream;
  work->thread = pthread_self();
  work->behind = is_one("CUDA_DEVICE_MAX_CONNECTIONS") ? stream->context->last : NULL;
  arrput(work->after, after);
  arrput(pending, work);
  stream->last = stream->context->last = work;
  if (is_one("FAKE_CUDA_EAGER")) try_to_end(work);
  return work;
}

// Work is not done when it is first asked about, but one who keeps asking sees it end.
bool poll_work(Work *work) {
  bool has_ended = !work || work->has_ended;
  if (!has_ended && !work->stream) {
    has_ended = true;
    FOR_EACH(earlier, work->after) has_ended &= !*earlier || (*earlier)->has_ended;
  }
  try_to_end(work);
  return has_ended;
}

// A thread cannot release its own kernel while it waits. Another thread is given the time to.
void wait_for(Work *work) {
  for (int tick = 0; !try_to_end(work); ++tick) {
    if (tick > (pthread_equal(sleeper->thread, pthread_self()) ? OWN_KERNEL_TICKS : OTHER_KERNEL_TICKS))
      fail_test("waits for a resident kernel");
    unlock();
    usleep(TICK_MICROSECONDS);
    lock();
  }
}

void wait_for_context(CUcontext context) {
  Work *end = keep(sizeof *end);
  FOR_EACH(work, pending)
    if ((*work)->stream->context == context || (*work)->stream->context->owner == context)
      arrput(end->after, *work);
  wait_for(end);
}
