// The start and the orderly end of a run. This is the top layer, which ties the others together.
#include "common/array.h"
#include "ending.h"
#include "host/blocks/identify.h"
#include "host/blocks/peers.h"
#include "host/blocks/provenance.h"
#include "host/blocks/quarantine.h"
#include "host/blocks/table.h"
#include "host/calls/call.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/faults/leaks.h"
#include "host/faults/log.h"
#include "host/ordering/ordering.h"
#include "nvtx.h"
#include "observer.h"
#include "report/destinations.h"
#include "report/errors.h"
#include "report/options.h"
#include "watchdog.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

enum { PATIENCE_AT_EXIT_SECONDS = 10 };

int __cxa_at_quick_exit(void (*handler)(void *unused, int status), void *library);

static pid_t process; // A child of vfork shares this memory, but must leave it alone.
static pid_t owner;   // The process whose contexts these are.

static void before_cuda_shuts_down(void) {
  if (getpid() != owner) return;
  lock_runtime();
  collect_last_faults(PATIENCE_AT_EXIT_SECONDS);
  if (!sees_all_calls()) confirm_all_blocks();
  unlock_runtime();
}

static void at_the_very_end(int status, void *unused) {
  (void)unused;
  lock_runtime();
  if (getpid() == owner) {
    report_last_device_faults();
    report_leaks(NULL);
  }
  int final_status = finish_run(status);
  unlock_runtime();
  if (final_status != status) exit(final_status); // glibc goes on with the remaining handlers, and flushes.
}

// A handler that is registered now runs after the destructors of the program and of all its libraries.
__attribute__((destructor)) static void prepare_for_the_end(void) {
  if (process) (void)on_exit(at_the_very_end, NULL);
}

static int end_run(int status) { return getpid() == process ? end_run_abruptly(status) : status; }

// glibc passes the status to the handlers of its C++ interface.
static void at_quick_end(void *unused, int status) {
  (void)unused;
  int final_status = end_run(status);
  if (final_status != status) _exit(final_status);
}

static void after_fork_in_child(void) {
  process = getpid();
  forget_errors();
  options.summary = false;
  forget_contexts();
  unlock_runtime();
}

static void tell_of_lost_sight(void) {
  report_note("gpubounds does not see the allocations, frees and launches of unchecked code, since %s",
              has_profiler()
                  ? "a profiler holds CUPTI"
                  : "CUPTI is missing or in use. Install cuda-cupti, or add its folder to LD_LIBRARY_PATH");
}

// CUDA is initialised now, so a handler that is registered here runs before it shuts down.
static void on_new_context(Context *context) {
  (void)context;
  if (owner != getpid()) {
    owner = getpid();
    (void)atexit(before_cuda_shuts_down);
    if (!sees_all_calls()) tell_of_lost_sight();
  }
  if (arrlen(living_contexts()) > 1) review_all_access();
  keep_watch();
}

static void forget_block(Block *block) {
  quarantine_forget(block);
  forget_uses(block);
}

static void derive(uint64_t base, uint64_t pointer, int may_be_distance, uint64_t place) {
  if (note_usual_derivation(base, pointer) || this_thread_holds_lock()) return;
  lock_runtime();
  note_derivation(base, pointer, may_be_distance);
  if (place && block_at(place)) note_stored(&pointer, sizeof pointer);
  unlock_runtime();
}

static void start(void) {
  Dl_info self;
  if (!start_reporting()) _exit(EX_CONFIG);
  if (dladdr((void *)&start, &self)) dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  process = getpid();
  blocks_observe((BlockObserver){invalidate_tables, forget_block});
  observe_contexts(on_new_context);
  observe_modules(keep_watch);
  pthread_atfork(lock_runtime, unlock_runtime, after_fork_in_child);
  __cxa_at_quick_exit(at_quick_end, NULL);
#ifdef HAS_NVTX_MEMORY
  offer_nvtx_injection();
#endif
  start_observer();
}

static void start_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
}

// The driver calls this as it starts, if INJECTION_VARIABLE names the runtime. A checked program may have
// brought its own copy of that.
__attribute__((visibility("default"))) int InitializeInjection(void) {
  void *first = dlopen(RUNTIME_LIBRARY_NAME, RTLD_NOW | RTLD_NOLOAD);
  if (!first || dlsym(first, "InitializeInjection") == (void *)&InitializeInjection) start_once();
  return true;
}

__attribute__((visibility("default"))) const RuntimeInterface *gpubounds_attach(unsigned abi_version) {
  static RuntimeInterface interface = {
      enter_from_checked_code, leave_from_checked_code, derive, NULL, end_run, report_faults_so_far};
  if (abi_version != GPUBOUNDS_ABI_VERSION) return NULL;
  start_once();
  lock_runtime();
  if (!interface.gpu_pages) interface.gpu_pages = gpu_pages();
  bear_witness(WITNESS_CHECKED);
  add_checked_module((uintptr_t)__builtin_return_address(0));
  forget_kernels();
  unlock_runtime();
  return &interface;
}
