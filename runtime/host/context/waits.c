#include "waits.h"

#include "common/array.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/driver/threads.h"

#include <sched.h>

enum { HEAD_START_MILLISECONDS = 100, PROBE_MILLISECONDS = 300 };

static unsigned synchronizations;

static void free_one(Garbage garbage) {
  context_enter(garbage.context);
  if (garbage.is_pinned)
    driver.cuMemFreeHost((void *)garbage.base);
  else
    driver.cuMemFree(garbage.base);
  context_leave();
}

void free_garbage(const Garbage *garbage) {
  if (!garbage) return;
  unlock_runtime();
  FOR_EACH(each, garbage) free_one(*each);
  lock_runtime();
}

static CUresult synchronize(const Context *context) {
  context_enter(context);
  CUresult result = driver.cuCtxSynchronize();
  context_leave();
  return result;
}

static CUresult synchronize_unlocked(const Context *context) {
  __atomic_fetch_add(&synchronizations, 1, __ATOMIC_SEQ_CST);
  unlock_runtime();
  CUresult result = synchronize(context);
  __atomic_fetch_sub(&synchronizations, 1, __ATOMIC_SEQ_CST);
  lock_runtime();
  return result;
}

void wait_for_context(Context *context) { synchronize_unlocked(context); }

// A synchronization only minds the captures that are open when it begins.
void let_waits_begin(void) {
  struct timespec deadline = after_milliseconds(HEAD_START_MILLISECONDS);
  while (__atomic_load_n(&synchronizations, __ATOMIC_SEQ_CST) && !has_passed(deadline)) sched_yield();
}

// Synchronizing is cheaper, but breaks captures and leaves out other contexts. Then a stand-in is freed for
// real.
int wait_as_free_does(Context *context, bool is_pinned, int (*own_free)(uint64_t pointer)) {
  if (sees_all_calls() && !any_capture_has_begun() && arrlen(living_contexts()) == 1 &&
      !synchronize_unlocked(context))
    return CUDA_SUCCESS;
  CUdeviceptr stand_in = 0;
  context_enter(context);
  CUresult failure =
      is_pinned ? driver.cuMemAllocHost((void **)&stand_in, 1) : driver.cuMemAlloc(&stand_in, 1);
  context_leave();
  if (failure) return CUDA_ERROR_OUT_OF_MEMORY;
  unlock_runtime();
  int result = own_free(stand_in);
  if (result) free_one((Garbage){context, stand_in, is_pinned});
  lock_runtime();
  return result;
}

static void *synchronize_in_thread(void *context) {
  synchronize(context);
  return NULL;
}

static bool returns_in_time(void *(*run)(void *), Context *context, long milliseconds) {
  pthread_t thread;
  struct timespec deadline = after_milliseconds(milliseconds);
  if (!start_thread(&thread, run, context)) return false;
  if (!pthread_timedjoin_np(thread, NULL, &deadline)) return true;
  pthread_detach(thread);
  return false;
}

bool wait_briefly_for(Context *context, int seconds) {
  return !context->is_unreachable && returns_in_time(synchronize_in_thread, context, seconds * 1000L);
}

static void *copy_in_thread(void *data) {
  const Context *context = data;
  context_enter(context);
  driver.cuMemcpyDtoHAsync(&context->log->probe, context->channel, sizeof context->log->probe,
                           context->stream);
  context_leave();
  return NULL;
}

void probe_contexts(void) {
  FOR_EACH(context, living_contexts())
    (*context)->is_unreachable =
        (*context)->channel && !returns_in_time(copy_in_thread, *context, PROBE_MILLISECONDS);
}

void end_probing(void) {
  FOR_EACH(context, living_contexts()) (*context)->is_unreachable = false;
}

bool set_stack_limit(Context *context, size_t size) {
  context_enter(context);
  CUresult result = driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, size);
  context_leave();
  return !result;
}
