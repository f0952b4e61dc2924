// What the runtime knows of each kernel. The caller holds the lock.
#pragma once

#include "common/abi.h"
#include "context.h"
#include "proof.h"

typedef struct Kernel {
  Context *context;
  CUmodule module;
  CUfunction entry;
  CUfunction twin; // The entry itself, if that has no checks.
  const char *name;
  const Plan *plan;        // Null if the kernel was built without the plugin.
  struct Kernel *cautious; // The same kernel with its second twin and plan. It is loaded on first need.
  bool is_connected;
  uint64_t attributes_version;

  uint64_t entry_launches; // Those that the twin did not take.

  Proof proof;
  // The last decision, which stands while the launch values and the blocks stay as they were.
  bool holds, is_stable, uses_pool;
  uint64_t blocks_version;
} Kernel;

// These return null if CUDA does not know the kernel, in which case the launch will fail too.
Kernel *kernel_of_symbol(const Cudart *cudart, const void *symbol);
// Takes a CUfunction or a CUkernel.
Kernel *kernel_of_function(CUfunction function);

// Call this when a module is loaded or unloaded, since handles and addresses may then be reused.
void forget_kernels(void);

// Call this when the program may have set an attribute of a kernel, which its twin then needs too.
void note_attributes_changed(void);
CUfunction twin_with_attributes(Kernel *kernel);

// Returns the kernel or its cautious form, whichever has a twin that is safe for these values, or else null.
// Its proof then holds the twin's extra parameters.
Kernel *prove_launch(Kernel *kernel, const LaunchValues *values);

// Makes ready what the twin, or else the checked entry, reads on the device.
void prepare_device(Kernel *kernel, bool runs_twin);

// Fills `arguments` for the twin, with pointers into `extra`. Both arrays must have room.
void gather_twin_arguments(const Kernel *kernel, void **given, void **arguments, uint64_t *extra);
static inline size_t twin_argument_count(const Kernel *kernel) {
  return kernel->plan->parameter_count + kernel->proof.extra_count;
}

// An array of all that have been seen.
Kernel **all_kernels(void);
