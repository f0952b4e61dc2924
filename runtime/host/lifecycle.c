#include "lifecycle.h"

#include "allocation.h"
#include "common/array.h"
#include "device_heap.h"
#include "device_state.h"
#include "faults.h"
#include "hooks.h"
#include "launch.h"
#include "leaks.h"
#include "lock.h"
#include "nvtx.h"
#include "observer.h"
#include "report/errors.h"
#include "report/options.h"
#include "report/symbols.h"
#include "strangers.h"
#include "watchdog.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

enum { PATIENCE_AT_EXIT_SECONDS = 10 };

static bool is_attached;
static pid_t owner; // The process whose contexts these are.
static uint64_t unknown_accesses;

// Learns all that only a living context can tell.
static void take_last_look(Context *context) {
  uint64_t count = 0;
  report_device_faults();
  if (options.detect_leaks) read_heap_blocks(context);
  if (context->channel &&
      copy_from_device(context, &count, context->channel + offsetof(Channel, unknown_accesses), sizeof count))
    unknown_accesses += count;
}

static void confirm_all_blocks(void) {
  Block **blocks = blocks_between(0, UINT64_MAX);
  FOR_EACH(block, blocks) confirm_block(*block);
  arrfree(blocks);
}

static void before_cuda_shuts_down(void) {
  if (getpid() != owner) return;
  lock_runtime();
  for (ptrdiff_t i = 0; i < arrlen(all_contexts()); ++i) {
    Context *context = all_contexts()[i];
    if (context->is_gone || !context->channel) continue;
    if (wait_briefly_for(context, PATIENCE_AT_EXIT_SECONDS)) take_last_look(context);
  }
  if (!observer_is_active()) confirm_all_blocks();
  unlock_runtime();
}

void watch_for_exit(void) {
  if (owner == getpid()) return;
  owner = getpid();
  (void)atexit(before_cuda_shuts_down);
}

int finish_run(int status) {
  const LaunchCounts *counts = launch_counts();
  if (options.summary)
    report_note("    Launches: %" PRIu64 " proven, %" PRIu64 " checked, %" PRIu64
                " built without gpubounds; %" PRIu64 " accesses to unknown memory%s",
                counts->proven, counts->checked, counts->unchecked, unknown_accesses,
                observer_is_active() ? "" : "; calls from unchecked code were not seen");
  FOR_EACH(kernel, options.summary ? all_kernels() : NULL) {
    char *name = (*kernel)->entry_launches ? short_name((*kernel)->name) : NULL;
    if (name)
      report_note("        %" PRIu64 " %s: %s", (*kernel)->entry_launches,
                  (*kernel)->plan ? "checked" : "built without gpubounds", name);
    free(name);
  }
  finish_reporting();
  return error_count() && !(status & 0xff) ? (int)options.exitcode : status;
}

static void at_the_very_end(int status, void *unused) {
  (void)unused;
  lock_runtime();
  if (getpid() == owner) {
    report_device_faults();
    report_leaks(NULL);
  }
  int final_status = finish_run(status);
  unlock_runtime();
  if (final_status != status) exit(final_status); // glibc goes on with the remaining handlers, and flushes.
}

// A handler that is registered now runs after the destructors of the program and of all its libraries.
__attribute__((destructor)) static void prepare_for_the_end(void) {
  if (is_attached) (void)on_exit(at_the_very_end, NULL);
}

static void after_fork_in_child(void) {
  forget_errors();
  *launch_counts() = (LaunchCounts){0};
  options.summary = false;
  forget_contexts();
  unlock_runtime();
}

static void start(void) {
  Dl_info self;
  if (!start_reporting()) _exit(EX_CONFIG);
  if (dladdr((void *)&start, &self)) dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  is_attached = true;
  blocks_observe((BlockObserver){invalidate_tables, forget_block});
  pthread_atfork(lock_runtime, unlock_runtime, after_fork_in_child);
#ifdef HAS_NVTX_MEMORY
  offer_nvtx_injection();
#endif
  start_observer();
}

__attribute__((visibility("default"))) const RuntimeInterface *gpubounds_attach(unsigned abi_version) {
  static const RuntimeInterface interface = {enter_from_checked_code, leave_from_checked_code};
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (abi_version != GPUBOUNDS_ABI_VERSION) return NULL;
  pthread_once(&once, start);
  lock_runtime();
  add_checked_module((uintptr_t)__builtin_return_address(0));
  forget_kernels();
  unlock_runtime();
  return &interface;
}

static void end_context(Context *context) {
  context_enter(context);
  driver.cuCtxSynchronize();
  context_leave();
  take_last_look(context);
  if (!observer_is_active()) confirm_all_blocks();
  report_leaks(context);
  context->is_gone = true;
  Block **blocks = blocks_between(0, UINT64_MAX);
  FOR_EACH(block, blocks)
    if (!(*block)->context || (*block)->context == context) blocks_remove(*block);
  arrfree(blocks);
  table_image_free(&context->table);
}

static void before_reset(Call *call) {
  (void)call;
  Context *context = current_context();
  if (context) end_context(context);
}

static void before_destroy(Call *call) {
  FOR_EACH(context, all_contexts())
    if (!(*context)->is_gone && (*context)->handle == *ARGUMENTS(call, CUcontext)) end_context(*context);
}

const Hooks context_hooks[] = {
    {"cudaDeviceReset", .before = before_reset, .flags = HOOK_WAITS},
    {"cudaThreadExit", .before = before_reset, .flags = HOOK_WAITS},
    {"cuCtxDestroy", .before = before_destroy, .flags = HOOK_WAITS},
    {0},
};
