#include "observer.h"

#include "host/calls/hooks.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"

#include <cupti.h>
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A call to the runtime, and the call to the driver that it makes.
enum { NESTING_LIMIT = 2 };

typedef struct {
  Call call;
  Call *outer;
  const void *identity;
} ObservedCall;

static CUpti_SubscriberHandle subscriber;
static __typeof__(cuptiEnableCallback) *enable;
static const Hooks *runtime_hooks[CUPTI_RUNTIME_TRACE_CBID_SIZE];
static const Hooks *driver_hooks[CUPTI_DRIVER_TRACE_CBID_SIZE];
static _Thread_local ObservedCall observed[NESTING_LIMIT];
static _Thread_local int depth;

static bool is_followed(const Hooks *hooks) { return hooks->before || hooks->after; }
static bool is_own_call(void) { return this_thread_holds_lock() || this_thread_is_in_context(); }

// Whether the call in progress has told the runtime all that the calls beneath it would.
static bool speaks_for_inner_calls(const Call *call, CUpti_CallbackDomain domain) {
  if (!call) return false;
  bool is_same_layer =
      (domain == CUPTI_CB_DOMAIN_RUNTIME_API) == !strncmp(call->name, "cuda", strlen("cuda"));
  return is_same_layer || is_followed(call->hooks) || (call->import && call->hooks->replacement);
}

// Listening for a function slows the runtime's own calls to it. Others can only launch a checked kernel
// through it by way of cudart, or with a handle that they have asked for.
static void listen_for_own_launch(void) {
  enable(true, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz);
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data) {
  (void)unused;
  const CUpti_CallbackData *event = data;
  if (event->callbackSite == CUPTI_API_EXIT) {
    if (!depth || observed[depth - 1].identity != event->functionParams ||
        observed[depth - 1].call.name != event->functionName)
      return;
    ObservedCall *own = &observed[--depth];
    end_call(&own->call, *(const int *)event->functionReturnValue);
    set_current_call(own->outer);
    return;
  }
  Call *outer = current_call();
  const Hooks *hooks = (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_hooks : driver_hooks)[id];
  bool is_by_cudart = outer && domain == CUPTI_CB_DOMAIN_DRIVER_API && !speaks_for_inner_calls(outer, domain);
  bool launches_alike =
      domain == CUPTI_CB_DOMAIN_RUNTIME_API && id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060;
  if (launches_alike || (hooks->flags & HOOK_GIVES_KERNEL && !is_by_cudart && !is_own_call()))
    listen_for_own_launch();
  if (depth == NESTING_LIMIT || is_own_call() || speaks_for_inner_calls(outer, domain)) return;
  ObservedCall *own = &observed[depth++];
  *own = (ObservedCall){.call = {.name = event->functionName,
                                 .arguments = event->functionParams,
                                 .is_reported = outer,
                                 .hooks = hooks},
                        .outer = outer,
                        .identity = event->functionParams};
  begin_call(&own->call);
}

#define CUPTI_FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

// Either version hears both cudarts, but the newer one refuses an older driver.
static void *subscribe_in(const char *folder, const char *subfolder) {
  int version = 0;
  if (!folder || driver.cuDriverGetVersion(&version)) return NULL;
  for (int major = version < 13000 ? 12 : 13; major >= 12; --major) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%slibcupti.so.%d", folder, subfolder, major);
    void *library = dlopen(path, RTLD_NOW);
    if (library && !CUPTI_FUNCTION(library, cuptiSubscribe)(&subscriber, on_call, NULL)) return library;
  }
  return NULL;
}

// CUPTI is often not on the loader's path, but it lies near the program's cudart or in a toolkit.
static void *subscribe(void) {
  static const char *const places[] = {"/", "/../extras/CUPTI/lib64/", "/../../../extras/CUPTI/lib64/",
                                       "/lib64/", "/extras/CUPTI/lib64/"};
  void *library = subscribe_in("", "");
  Dl_info cudart;
  char *file = dladdr(dlsym(RTLD_DEFAULT, "cudaMalloc"), &cudart) ? strdup(cudart.dli_fname) : NULL;
  const char *folders[] = {file ? dirname(file) : NULL, secure_getenv("CUDA_HOME"), BUILD_CUDA_ROOT,
                           "/usr/local/cuda"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; ++i)
    for (size_t j = 0; !library && j < sizeof places / sizeof *places; ++j)
      library = subscribe_in(folders[i], places[j]);
  free(file);
  return library;
}

// Any call to the runtime may fail, so nearly all are heard. Of the driver's, only those with hooks.
static void enable_callbacks(void *library, CUpti_CallbackDomain domain, const Hooks **table,
                             uint32_t count) {
  __typeof__(cuptiGetCallbackName) *get_name = CUPTI_FUNCTION(library, cuptiGetCallbackName);
  for (uint32_t id = 1; id < count; ++id) {
    const char *name = NULL;
    if (get_name(domain, id, &name) || !name || strncmp(name, "cu", 2) != 0) continue;
    table[id] = hooks_for(name);
    if (table[id]->flags & HOOK_NEEDS_CUDART) table[id] = hooks_for("");
    bool returns_result = !strstr(name, "GetError") && !strstr(name, "CreateChannelDesc");
    bool may_report =
        domain == CUPTI_CB_DOMAIN_RUNTIME_API && returns_result && !(table[id]->flags & HOOK_MAY_FAIL);
    if ((is_followed(table[id]) || may_report || table[id]->flags & HOOK_GIVES_KERNEL) &&
        strcmp(name, OWN_LAUNCH_FUNCTION) != 0)
      enable(true, subscriber, domain, id);
  }
}

bool has_profiler(void) {
  const char *injected = getenv(INJECTION_VARIABLE);
  return (injected && *injected && !strstr(injected, RUNTIME_LIBRARY_NAME)) ||
         getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") || getenv("NV_SANITIZER_INJECTION_PORT_BASE");
}

void start_observer(void) {
  void *library = has_profiler() || !driver_load() ? NULL : subscribe();
  if (!library) return;
  enable = CUPTI_FUNCTION(library, cuptiEnableCallback);
  enable_callbacks(library, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_hooks, CUPTI_RUNTIME_TRACE_CBID_SIZE);
  enable_callbacks(library, CUPTI_CB_DOMAIN_DRIVER_API, driver_hooks, CUPTI_DRIVER_TRACE_CBID_SIZE);
  note_full_sight();
}
