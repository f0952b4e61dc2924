#include "kernels.h"

#include "common/array.h"
#include "host/blocks/identify.h"
#include "host/blocks/quarantine.h"
#include "host/blocks/table.h"
#include "host/blocks/tombstones.h"
#include "host/context/channel.h"
#include "host/context/limits.h"
#include "host/context/transfers.h"
#include "host/driver/sight.h"
#include "report/destinations.h"
#include "report/errors.h"
#include "sites.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

typedef struct {
  CUmodule key;
  bool uses_heap;
  bool has_all_sites;
} Module;

typedef struct KernelMap {
  struct {
    const void *key; // Any of its handles.
    Kernel *value;
  } *by_handle;
  Module *modules;
} KernelMap;

static Kernel **seen;
static void (*announce_module)(void);

Kernel **all_kernels(void) { return seen; }
void observe_modules(void (*on_new)(void)) { announce_module = on_new; }

bool is_named_after(const Kernel *kernel, const char *function) {
  return function && !strncmp(kernel->name, function, strlen(function));
}

// The records stay: earlier launches and graphs still point into them.
void forget_kernels(void) {
  FOR_EACH(context, living_contexts()) {
    KernelMap *map = PART_OF(*context, kernels);
    hmfree(map->by_handle);
    hmfree(map->modules);
  }
}

// A context that has died runs nothing more.
void require_memory(Context *context, bool (*take)(Context *context)) {
  if (take(context) || lasting_error(context) || (release_held_blocks() && take(context))) return;
  report_note("gpubounds cannot get the few megabytes of GPU memory that it needs to check this program");
  _exit(EX_CONFIG);
}

static bool open_channel_with_table(Context *context) {
  // Host memory can be registered, and only the observer is sure to see that.
  if (sees_all_calls() && !context->reads_pageable_memory) find_host_only_ranges(context->header.host_only);
  return open_channel(context) && publish_table(context);
}

// The stack grows now, since a kernel that waits for one of the module's may be running by the time of its
// launch.
static Module meet_module(Context *context, CUmodule handle) {
  const Module *known = hmgetp_null(context->kernels->modules, handle);
  if (known) return *known;
  Module module = {.key = handle, .uses_heap = address_of_symbol(context, handle, HEAP_SYMBOL)};
  hmputs(context->kernels->modules, module);
  hide_tombstones();
  if (announce_module) announce_module();
  if (address_of_symbol(context, handle, CALLS_SYMBOL)) make_room_on_stack(context);
  return module;
}

static char *with_suffix(const char *name, const char *form, const char *suffix) {
  char *joined = NULL;
  if (asprintf(&joined, "%s%s%s", name, form, suffix) < 0) abort();
  return joined;
}

static AddressRange find_plan(const Kernel *kernel, const char *form) {
  char *name = with_suffix(kernel->name, form, PLAN_SUFFIX);
  CUdeviceptr address = 0;
  size_t size = 0;
  context_enter(kernel->context);
  if (driver.cuModuleGetGlobal(&address, &size, kernel->module, name)) size = 0;
  context_leave();
  free(name);
  return (AddressRange){address, size};
}

static CUfunction find_twin(const Kernel *kernel, const char *form) {
  char *name = with_suffix(kernel->name, form, TWIN_SUFFIX);
  CUfunction twin = NULL;
  if (driver.cuModuleGetFunction(&twin, kernel->module, name)) twin = NULL;
  free(name);
  return twin;
}

static void load_sites(Kernel *kernel, const Plan *plan) {
  Module *module = hmgetp_null(kernel->context->kernels->modules, kernel->module);
  kernel->sites = fetch_site_table(kernel->context, kernel->sites_on_device);
  if (!module || module->has_all_sites || !(plan->flags & PLAN_CALLS_OTHER_FILES)) return;
  module->has_all_sites = true;
  fetch_all_site_tables(kernel->context, kernel->module);
}

static void load_twin(Kernel *kernel, Twin *twin, const char *form) {
  AddressRange place = find_plan(kernel, form);
  Plan *plan = place.size ? allocate_zeroed(place.size) : NULL;
  if (!plan || !fetch_from_device(kernel->context, plan, place.start, place.size)) {
    free(plan);
    return;
  }
  if (plan->abi_version != GPUBOUNDS_ABI_VERSION) {
    report_note("gpubounds: kernel %s was built by another version of gpubounds. Rebuild it with this one.",
                kernel->name);
    _exit(EX_CONFIG);
  }
  memcpy(&kernel->sites_on_device, (char *)plan + place.size - sizeof(CUdeviceptr), sizeof(CUdeviceptr));
  load_sites(kernel, plan);
  context_enter(kernel->context);
  *twin = (Twin){.plan = plan,
                 .function = plan->flags & PLAN_NEEDS_NO_TWIN ? kernel->entry : find_twin(kernel, form),
                 .proof = proof_create(plan)};
  if (twin->function)
    driver.cuFuncGetAttribute(&twin->most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, twin->function);
  // A kernel that is loaded beside a running one does not start before that has ended.
  if (twin == &kernel->twin && plan->flags & PLAN_HAS_CAUTIOUS_TWIN) find_twin(kernel, CAUTIOUS_SUFFIX);
  context_leave();
}

Twin *cautious_twin(Kernel *kernel) {
  if (!kernel->twin.plan || !(kernel->twin.plan->flags & PLAN_HAS_CAUTIOUS_TWIN)) return NULL;
  if (!kernel->cautious.plan) load_twin(kernel, &kernel->cautious, CAUTIOUS_SUFFIX);
  return kernel->cautious.plan ? &kernel->cautious : NULL;
}

static Kernel *known_kernel(Context *context, const void *handle) {
  KernelMap *map = PART_OF(context, kernels);
  Kernel *kernel = hmget(map->by_handle, handle);
  if (kernel && kernel->is_checked && !kernel->twin.plan) load_twin(kernel, &kernel->twin, "");
  return kernel;
}

static void remember(Kernel *kernel, const void *handle) {
  hmput(kernel->context->kernels->by_handle, handle, kernel);
}

static Kernel *add_kernel(Kernel found) {
  Kernel *kernel = allocate_zeroed(sizeof *kernel);
  *kernel = found;
  kernel->name = strdup(found.name);
  kernel->is_checked = find_plan(kernel, "").size;
  kernel->module_uses_heap = meet_module(kernel->context, kernel->module).uses_heap;
  if (kernel->is_checked) {
    bear_witness(WITNESS_CHECKED);
    if (!kernel->context->header.table) require_memory(kernel->context, open_channel_with_table);
    load_twin(kernel, &kernel->twin, "");
  }
  arrput(seen, kernel);
  remember(kernel, kernel->entry);
  return kernel;
}

Kernel *kernel_of_function(Context *context, CUfunction function) {
  if (!context) context = current_context();
  if (!context || !function) return NULL;
  Kernel *kernel = known_kernel(context, function);
  if (kernel) return kernel;
  Kernel found = {.context = context, .entry = function};
  context_enter(context);
  if (driver.cuFuncGetModule(&found.module, function) &&
      !driver.cuKernelGetFunction(&found.entry, (CUkernel)function))
    driver.cuFuncGetModule(&found.module, found.entry);
  bool is_found = found.module && !driver.cuFuncGetName(&found.name, found.entry);
  context_leave();
  if (!is_found) return NULL;
  kernel = known_kernel(context, found.entry);
  if (!kernel) kernel = add_kernel(found);
  remember(kernel, function);
  return kernel;
}

Kernel *kernel_of_symbol(Context *context, const Cudart *cudart, const void *symbol) {
  if (!context) context = current_context();
  Kernel *kernel = context ? known_kernel(context, symbol) : NULL;
  if (kernel || !symbol) return kernel;
  // What lies in no module is a cudaKernel_t. Asking cudart also gives a new thread its context.
  CUfunction function = (CUfunction)symbol;
  bool is_elsewhere = context && context != current_context();
  if (is_elsewhere) context_enter(context);
  bool has_failed = dladdr(symbol, &(Dl_info){0}) && cudart->get_function((void *)&function, symbol);
  if (is_elsewhere) context_leave();
  kernel = has_failed ? NULL : kernel_of_function(context, function);
  if (kernel) remember(kernel, symbol);
  return kernel;
}

// A CUfunction belongs to one context, and the runtime has seen most when they entered their graphs.
Kernel *kernel_of_node(const CUDA_KERNEL_NODE_PARAMS *node) {
  FOR_EACH(context, node->func ? living_contexts() : NULL) {
    Kernel *kernel = known_kernel(*context, node->func);
    if (kernel && kernel->entry == node->func) return kernel;
  }
  return kernel_of_function(context_of_handle(node->ctx), node->func ? node->func : (CUfunction)node->kern);
}
