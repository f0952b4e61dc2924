#include "kernels.h"

#include "common/array.h"
#include "device_state.h"
#include "quarantine.h"
#include "report/errors.h"
#include "strangers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

// By handle, with the context's ID in the top bits that no address uses.
static struct {
  uintptr_t key;
  Kernel *value;
} *kernels;

static Kernel **seen;
static uint64_t attributes_version = 1;

Kernel **all_kernels(void) { return seen; }

static uintptr_t key_of(const Context *context, const void *handle) {
  return (uintptr_t)handle ^ (uintptr_t)context->id << 48;
}

// The records stay: earlier launches and graphs still point into them.
void forget_kernels(void) { hmfree(kernels); }

static char *with_suffix(const char *name, const char *form, const char *suffix) {
  char *joined = NULL;
  if (asprintf(&joined, "%s%s%s", name, form, suffix) < 0) abort();
  return joined;
}

static void read_plan(Kernel *kernel, const char *form) {
  char *plan_name = with_suffix(kernel->name, form, PLAN_SUFFIX);
  char *twin_name = with_suffix(kernel->name, form, TWIN_SUFFIX);
  CUdeviceptr address = 0;
  size_t size = 0;
  Plan *plan = driver.cuModuleGetGlobal(&address, &size, kernel->module, plan_name) ? NULL : malloc(size);
  if (plan && copy_from_device(kernel->context, plan, address, size)) {
    if (plan->abi_version != GPUBOUNDS_ABI_VERSION) {
      report_note("gpubounds: kernel %s was built by another version of gpubounds. Rebuild it with this one.",
                  kernel->name);
      _exit(EX_CONFIG);
    }
    kernel->plan = plan;
    kernel->proof = proof_create(plan);
    if (plan->flags & PLAN_NEEDS_NO_TWIN)
      kernel->twin = kernel->entry;
    else
      driver.cuModuleGetFunction(&kernel->twin, kernel->module, twin_name);
  } else {
    free(plan);
  }
  free(plan_name);
  free(twin_name);
}

static Kernel *add_kernel(Context *context, CUfunction function) {
  Kernel found = {.context = context, .entry = function};
  context_enter(context);
  if (driver.cuFuncGetModule(&found.module, function) &&
      !driver.cuKernelGetFunction(&found.entry, (CUkernel)function))
    driver.cuFuncGetModule(&found.module, found.entry);
  Kernel *kernel =
      found.module && !driver.cuFuncGetName(&found.name, found.entry) ? malloc(sizeof *kernel) : NULL;
  if (kernel) {
    *kernel = found;
    kernel->name = strdup(found.name);
    read_plan(kernel, "");
    arrput(seen, kernel);
    uintptr_t key = key_of(context, function);
    hmput(kernels, key, kernel);
  }
  context_leave();
  return kernel;
}

static Kernel *known_kernel(const Context *context, const void *handle) {
  uintptr_t key = context ? key_of(context, handle) : 0;
  return hmget(kernels, key);
}

Kernel *kernel_of_function(CUfunction function) {
  Context *context = function ? current_context() : NULL;
  Kernel *kernel = known_kernel(context, function);
  return kernel || !context ? kernel : add_kernel(context, function);
}

Kernel *kernel_of_symbol(const Cudart *cudart, const void *symbol) {
  Kernel *kernel = known_kernel(current_context(), symbol);
  if (kernel || !symbol) return kernel;
  // What lies in no module is a cudaKernel_t. Asking cudart also gives a new thread its context.
  CUfunction function = (CUfunction)symbol;
  if (dladdr(symbol, &(Dl_info){0}) && cudart->get_function((void *)&function, symbol)) return NULL;
  kernel = kernel_of_function(function);
  uintptr_t key = kernel ? key_of(kernel->context, symbol) : 0;
  if (kernel) hmput(kernels, key, kernel);
  return kernel;
}

void note_attributes_changed(void) { ++attributes_version; }

CUfunction twin_with_attributes(Kernel *kernel) {
  static const CUfunction_attribute settable[] = {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                                  CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                                  CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                                  CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                                  CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
                                                  CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
  for (size_t i = 0;
       kernel->attributes_version != attributes_version && i < sizeof settable / sizeof *settable; ++i) {
    int wanted = 0;
    int present = 0;
    if (!driver.cuFuncGetAttribute(&wanted, settable[i], kernel->entry) &&
        !driver.cuFuncGetAttribute(&present, settable[i], kernel->twin) && wanted != present)
      driver.cuFuncSetAttribute(kernel->twin, settable[i], wanted);
  }
  kernel->attributes_version = attributes_version;
  return kernel->twin;
}

static Object find_argument_object(uint64_t address, void *data) {
  Kernel *kernel = data;
  Object object = identify_argument(address, kernel->context->reads_pageable_memory, &kernel->is_stable);
  Block *block = object_is_live(object) ? block_at(address) : NULL;
  if (!block) return object;
  kernel->uses_pool |= block->source == SOURCE_POOL;
  if (!is_freed(block)) return object;
  await_free(
      block); // This launch comes after the free, but the device must not hear of it before it happens.
  return known_object_at(address);
}

static bool twin_is_safe(Kernel *kernel, const LaunchValues *values) {
  if (proof_take_launch(&kernel->proof, values) && kernel->is_stable &&
      kernel->blocks_version == blocks_version())
    return kernel->holds;
  kernel->is_stable = true;
  kernel->uses_pool = false;
  kernel->holds = proof_holds(&kernel->proof, find_argument_object, kernel) && kernel->twin;
  // The order between streams is judged by what this very launch uses.
  kernel->proof.must_be_exact |= kernel->uses_pool;
  if (kernel->uses_pool && kernel->proof.is_widened)
    proof_holds(&kernel->proof, find_argument_object, kernel);
  kernel->blocks_version = blocks_version();
  return kernel->holds;
}

Kernel *prove_launch(Kernel *kernel, const LaunchValues *values) {
  if (twin_is_safe(kernel, values)) return kernel;
  if (!(kernel->plan->flags & PLAN_HAS_CAUTIOUS_TWIN)) return NULL;
  if (!kernel->cautious) {
    kernel->cautious = malloc(sizeof *kernel);
    if (!kernel->cautious) abort();
    *kernel->cautious = (Kernel){
        .context = kernel->context, .module = kernel->module, .entry = kernel->entry, .name = kernel->name};
    context_enter(kernel->context);
    read_plan(kernel->cautious, CAUTIOUS_SUFFIX);
    context_leave();
  }
  return kernel->cautious->plan && twin_is_safe(kernel->cautious, values) ? kernel->cautious : NULL;
}

void prepare_device(Kernel *kernel, bool runs_twin) {
  uint32_t needs = runs_twin || kernel->twin == kernel->entry ? kernel->plan->flags
                                                              : PLAN_TWIN_USES_CHANNEL | PLAN_TWIN_USES_TABLE;
  if (needs & PLAN_TWIN_USES_CHANNEL && !kernel->is_connected) {
    connect_module(kernel->context, kernel->module);
    kernel->is_connected = true;
  }
  if (kernel->plan->flags & PLAN_MAKES_CALLS) make_room_on_stack(kernel->context);
  if (needs & PLAN_TWIN_USES_TABLE) publish_table(kernel->context);
  if (runs_twin) proof_set_table(&kernel->proof, kernel->context->header.table);
}

void gather_twin_arguments(const Kernel *kernel, void **given, void **arguments, uint64_t *extra) {
  for (uint32_t i = 0; i < kernel->plan->parameter_count; ++i) *arguments++ = given[i];
  for (uint32_t i = 0; i < kernel->proof.extra_count; ++i) {
    extra[i] = kernel->proof.extra[i];
    *arguments++ = &extra[i];
  }
}
