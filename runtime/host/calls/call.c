#include "call.h"

#include "api_errors.h"
#include "common/array.h"
#include "hooks.h"
#include "host/driver/lock.h"
#include "host/faults/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

static _Thread_local Call *current;
static _Thread_local Call redirected;
static const void **checked_modules;
static Waits waits;

Waits count_waits(void) {
  return (Waits){.ended = __atomic_load_n(&waits.ended, __ATOMIC_SEQ_CST),
                 .in_vain = __atomic_load_n(&waits.in_vain, __ATOMIC_SEQ_CST),
                 .begun = __atomic_load_n(&waits.begun, __ATOMIC_SEQ_CST)};
}

Call *current_call(void) { return current; }
void set_current_call(Call *call) { current = call; }

static struct link_map *module_at(uintptr_t address) {
#if __GLIBC_PREREQ(2, 35)
  struct dl_find_object object;
  return _dl_find_object((void *)address, &object) ? NULL : object.dlfo_link_map;
#else // Slower, but conda builds for an older glibc.
  struct link_map *module = NULL;
  return dladdr1((void *)address, &(Dl_info){0}, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
#endif
}

void add_checked_module(uintptr_t address_in_it) {
  const void *module = module_at(address_in_it);
  FOR_EACH(known, checked_modules)
    if (*known == module) return;
  arrput(checked_modules, module);
}

static bool is_programs(const struct link_map *module) {
  FOR_EACH(known, checked_modules)
    if (*known == module) return true;
  return module && module == module_at(getauxval(AT_PHDR));
}

static bool is_plumbing(const struct link_map *module) {
  static const char *const names[] = {"/libcupti.so", "/libcuda.so", "/libcudart.so"};
  for (size_t i = 0; module && i < sizeof names / sizeof *names; ++i)
    if (strstr(module->l_name, names[i])) return true;
  return module == module_at((uintptr_t)&is_plumbing);
}

static void unwind(Call *call) {
  enum { PLUMBING_DEPTH = 16 };
  uintptr_t addresses[PLUMBING_DEPTH + TRACE_DEPTH];
  int depth = backtrace((void **)addresses, PLUMBING_DEPTH + TRACE_DEPTH);
  int first = 0;
  while (first < depth && is_plumbing(module_at(addresses[first]))) ++first;
  call->is_by_library = first == depth || !is_programs(module_at(addresses[first]));
  call->trace = trace_from_addresses(addresses + first, depth - first);
}

const Trace *trace_of(Call *call) {
  if (call->trace) return call->trace;
  if (call->import)
    call->trace = trace_from_frame(call->caller.site, call->caller.frame, call->caller.return_address);
  else
    unwind(call);
  return call->trace;
}

CUstream stream_of(const Call *call, CUstream stream) {
  if (stream) return stream;
  return strstr(call->name, "_pt") ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static void run_hook(void (*hook)(Call *call), Call *call) {
  if (!hook || !driver_load()) return;
  lock_runtime();
  hook(call);
  unlock_runtime();
}

void begin_call(Call *call) {
  current = call;
  if (call->hooks->flags & HOOK_WAITS) __atomic_fetch_add(&waits.begun, 1, __ATOMIC_RELAXED);
  run_hook(call->hooks->before, call);
}

static void drain_faults(Call *call) {
  if (is_sticky(call->result))
    report_last_device_faults();
  else
    report_device_faults();
}

void end_call(Call *call, int result) {
  int saved_errno = errno;
  call->result = result;
  if (call->hooks->flags & HOOK_WAITS)
    __atomic_fetch_add(result == CUDA_ERROR_NOT_READY ? &waits.in_vain : &waits.ended, 1, __ATOMIC_RELAXED);
  run_hook(call->finish, call);
  // A failure may be a kernel's doing, so what that kernel recorded comes first.
  if (result ? result != CUDA_ERROR_NOT_READY : call->hooks->flags & HOOK_WAITS) run_hook(drain_faults, call);
  run_hook(result ? call->hooks->after_failure : call->hooks->after, call);
  if (result && !call->is_reported && !(call->hooks->flags & HOOK_MAY_FAIL)) {
    lock_runtime();
    report_api_error(call);
    unlock_runtime();
  }
  current = NULL;
  errno = saved_errno;
}

// Fails as the driver would have without padding, and so that cudaGetLastError knows.
static int refuse(void) {
  const Cudart *cudart = current->import->cudart;
  return cudart ? cudart->get_device(NULL) : CUDA_ERROR_INVALID_VALUE;
}

void *enter_from_checked_code(ApiImport *import, const SourceFrame *site, const void *arguments) {
  const Hooks *hooks = __atomic_load_n(&import->hooks, __ATOMIC_RELAXED);
  if (!hooks) {
    hooks = hooks_for(import->name);
    __atomic_store_n(&import->hooks, hooks, __ATOMIC_RELAXED);
  }
  Call *call = &redirected;
  *call = (Call){
      .name = import->name,
      .hooks = hooks,
      .arguments = arguments,
      .import = import,
      .caller = {site, *(void *const *)__builtin_frame_address(0), (uintptr_t)__builtin_return_address(0)}};
  begin_call(call);
  if (call->is_refused) return (void *)refuse;
  return hooks->replacement && (!import->function || driver_load()) ? (void *)hooks->replacement
                                                                    : import->function;
}

int leave_from_checked_code(int result) {
  end_call(&redirected, result);
  return result;
}
