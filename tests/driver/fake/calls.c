// What all calls have in common: the lock, CUPTI's callbacks and the ways to fail.
#include "fake.h"

#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

Listener *fake_listener;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t calls, last_id;
static void **kept;
static _Thread_local struct {
  const char *name;
  CUresult result;
  jmp_buf end;
} call;

void lock(void) { pthread_mutex_lock(&mutex); }
void unlock(void) { pthread_mutex_unlock(&mutex); }
uint64_t call_count(void) { return calls; }
uint64_t new_id(void) { return ++last_id; }
bool is_per_thread_call(void) { return strstr(call.name, "_pt"); }

void *keep(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) abort();
  arrput(kept, memory);
  return memory;
}

void require(bool condition, CUresult error) {
  if (condition) return;
  call.result = error;
  longjmp(call.end, 1);
}

void fail_test(const char *what_the_call_does) {
  enum { FRAMES = 24 };
  void *frames[FRAMES];
  dprintf(STDERR_FILENO, "fake driver: %s %s\n", call.name, what_the_call_does);
  backtrace_symbols_fd(frames, backtrace(frames, FRAMES), STDERR_FILENO);
  _exit(EX_SOFTWARE);
}

static CUresult run(const char *name, Body *body, const void *parameters) {
  call.name = name;
  call.result = CUDA_SUCCESS;
  if (!body) fail_test("is not implemented");
  lock();
  ++calls;
  if (!setjmp(call.end)) body(parameters);
  unlock();
  return call.result;
}

CUresult dispatch(CUpti_CallbackId id, Body *body, const void *parameters) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                             .functionName = fake_call_names[id],
                             .functionParams = parameters,
                             .functionReturnValue = &result,
                             .context = current_context_or_null(),
                             .correlationData = &(uint64_t){0}};
  if (fake_listener) fake_listener(id, &data);
  result = run(fake_call_names[id], body, parameters);
  data.callbackSite = CUPTI_API_EXIT;
  if (fake_listener) fake_listener(id, &data);
  return result;
}

API(cuInit) {}
API(cuDriverGetVersion) { *p->driverVersion = 13000; }
API(cuGetErrorName) { *p->pStr = p->error ? "CUDA_ERROR" : "CUDA_SUCCESS"; }
API(cuGetErrorString) { *p->pStr = p->error ? "it failed" : "no error"; }
