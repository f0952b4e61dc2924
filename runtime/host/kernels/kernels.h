// What the runtime knows of each kernel of a context. The caller holds the lock.
#pragma once

#include "common/abi.h"
#include "host/context/context.h"
#include "proof.h"

typedef enum {
  COVERAGE_PROVEN,  // No check is left for the device.
  COVERAGE_CHECKED, // Some are.
  COVERAGE_PARTIAL, // Some accesses are neither proven nor checked.
  COVERAGE_NONE,    // It was built without the plugin.
  COVERAGE_COUNT
} Coverage;

typedef struct {
  const Plan *plan;
  CUfunction function; // The entry itself, if that has no checks.
  int most_threads;    // In a block.
  uint64_t attributes_version;

  Proof proof;
  // The last decision, which stands while the launch values and the blocks stay as they were.
  bool holds, is_stable, uses_pool, uses_pinned;
  uint64_t blocks_version;
} Twin;

typedef struct Kernel {
  Context *context;
  CUmodule module;
  CUfunction entry;
  const char *name;
  bool is_checked;
  bool is_connected;
  bool module_uses_heap;
  bool is_in_graph;
  // The plan of a checked kernel is null only while the runtime's copies are stuck.
  Twin twin, cautious;
  CUdeviceptr sites_on_device;
  const SiteTableHeader *sites; // The host's copy of its file's table, or null.
  uint32_t captured_gates;      // Of its launches in graphs: see waivers.h.
  uint64_t launches[COVERAGE_COUNT];
} Kernel;

// These return null if CUDA does not know the kernel, in which case the launch will fail too.
// With a null context they take the current one.
Kernel *kernel_of_symbol(Context *context, const Cudart *cudart, const void *symbol);
// Takes a CUfunction or a CUkernel.
Kernel *kernel_of_function(Context *context, CUfunction function);
Kernel *kernel_of_node(const CUDA_KERNEL_NODE_PARAMS *node);

// Whether `function`, from a frame, names the kernel. A static one has a suffix besides.
bool is_named_after(const Kernel *kernel, const char *function);

// Null if the kernel has none. It is loaded on first need.
Twin *cautious_twin(Kernel *kernel);

// `on_new` runs whenever the runtime meets a module.
void observe_modules(void (*on_new)(void));

// Call this when a module is loaded or unloaded, since handles and addresses may then be reused.
void forget_kernels(void);

// An array of all that have been seen.
Kernel **all_kernels(void);

// Ends the run if the runtime cannot get the memory that it needs, since going on would leave it unchecked.
void require_memory(Context *context, bool (*take)(Context *context));
