// What compiled programs and the runtime library must agree on, beside the layouts in this folder.
#pragma once

#include "site.h"

// Raise this whenever a layout or a name in this folder changes.
#define GPUBOUNDS_ABI_VERSION 7

#define RUNTIME_LIBRARY_NAME "libgpubounds_rt.so"
#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define RUNTIME_ATTACH_SYMBOL "gpubounds_attach"

#define TWIN_SUFFIX "__gpubounds_twin"
#define PLAN_SUFFIX "__gpubounds_plan"
// Before those two: a second twin and plan, for launches at which the first proof fails.
#define CAUTIOUS_SUFFIX "__cautious"
#define CHANNEL_SYMBOL "__gpubounds_channel"
// With -fgpu-rdc each file has an empty kernel whose name starts with this, since only kernels can be listed.
// The name of its table of sites is that of the kernel and the suffix.
#define SITES_KERNEL_PREFIX "__gpubounds_file_"
#define SITES_SUFFIX "_sites"
// Only the presence of these matters.
#define HEAP_SYMBOL "__gpubounds_uses_heap"
#define CALLS_SYMBOL "__gpubounds_makes_calls"

enum { GPU_PAGE_BITS = 21, GPU_PAGE_COUNT = 1 << (47 - GPU_PAGE_BITS) };

static inline size_t gpu_page_of(uint64_t address) { return (address >> GPU_PAGE_BITS) % GPU_PAGE_COUNT; }

// The runtime links no cudart, since it could not reach a static one. Each file hands it these instead.
typedef struct {
  int (*get_function)(void *function, const void *symbol); // cudaGetFuncBySymbol
  int (*get_last_error)(void);
  int (*get_device)(int *device);
} Cudart;

// One function of the CUDA runtime or driver, as one object file calls it.
typedef struct {
  const char *name;
  void *function;
  const Cudart *cudart; // Null for a function of the driver.
  const void *hooks;    // Null until the runtime has looked the name up.
} ApiImport;

// Compiled code runs `leave(enter(import, site, &arguments)(arguments...))` for each CUDA call.
// `arguments` is a struct of the call's arguments in order, as CUPTI also lays them out.
typedef struct {
  void *(*enter)(ApiImport *import, const SourceFrame *site, const void *arguments);
  int (*leave)(int result);
  // Hears of the host's pointer arithmetic on `base`, if the page of that is set in `gpu_pages`. An integer
  // that is added may be the distance to another block. `place` is where the pointer is stored, or zero.
  void (*derive)(uint64_t base, uint64_t pointer, int may_be_distance, uint64_t place);
  const uint8_t *gpu_pages;
  // Ends the run before a call to _exit, and returns the status to pass to that.
  int (*end)(int status);
  // Reports the faults so far before a call to exec, after which the process goes on only if that fails.
  void (*flush)(void);
} RuntimeInterface;

// Returns null if the caller was built for another ABI version. This signature never changes.
typedef const RuntimeInterface *AttachFunction(unsigned abi_version);
