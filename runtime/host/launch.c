#include "launch.h"

#include "blocks.h"
#include "faults.h"
#include "hooks.h"
#include "lock.h"
#include "observer.h"
#include "ordering.h"

#include <cupti.h>

// A launch in the driver's terms. The runtime's launch attributes have the same layout as the driver's.
typedef struct {
  CUlaunchConfig config;
  void **arguments;
  bool is_cooperative;
} Launch;

static LaunchCounts counts;
// `<<<...>>>` launches from a stub, but it first pushes its configuration from the user's own line.
static _Thread_local Caller pushed_by;

enum { RECENT_LAUNCHES = 4 };
static const Kernel *recent[RECENT_LAUNCHES];
static unsigned launch_number;

LaunchCounts *launch_counts(void) { return &counts; }
const Kernel *recent_kernel(unsigned age) {
  return age < RECENT_LAUNCHES ? recent[(launch_number - age) % RECENT_LAUNCHES] : NULL;
}
static void note_recent(const Kernel *kernel) { recent[++launch_number % RECENT_LAUNCHES] = kernel; }

static LaunchValues values_of(const Launch *launch) {
  const CUlaunchConfig *config = &launch->config;
  return (LaunchValues){{config->gridDimX, config->gridDimY, config->gridDimZ},
                        {config->blockDimX, config->blockDimY, config->blockDimZ},
                        config->sharedMemBytes,
                        launch->arguments};
}

// The observer sees every capture begin, which spares asking at each launch.
static bool may_be_capturing(CUstream stream) {
  return (any_capture_is_open() || !observer_is_active()) && is_capturing(stream);
}

static bool has_arguments(const Kernel *kernel, const LaunchValues *values) {
  return values->arguments || !kernel->plan->parameter_count;
}

static void prepare_after_proof(Call *call, Kernel *kernel, const LaunchValues *values, bool is_proven) {
  prepare_device(kernel, false);
  remember_launch(kernel, values, trace_of(call), is_proven);
}

void prepare_checked_entry(Call *call, Kernel *kernel, const LaunchValues *values) {
  // The proof also makes the kernel's arguments known.
  if (kernel && kernel->plan)
    prepare_after_proof(call, kernel, values, has_arguments(kernel, values) && prove_launch(kernel, values));
}

static void note_pool_uses(Call *call, const Kernel *kernel, CUstream stream) {
  note_stream_work(stream);
  for (uint32_t i = 0; kernel && kernel->uses_pool && i < kernel->plan->root_count; ++i) {
    const PlanRoot *root = &plan_roots(kernel->plan)[i];
    Block *block = root_is_used(&kernel->proof, root) ? block_at(root_pointer(&kernel->proof, root)) : NULL;
    if (block && block->source == SOURCE_POOL && !is_freed(block))
      note_use(block, stream, root, trace_of(call));
  }
}

static void count_entry_launch(Call *call, Kernel *kernel, const Launch *launch) {
  note_pool_uses(call, kernel && launch->arguments ? kernel : NULL, launch->config.hStream);
  if (!kernel) return;
  note_recent(kernel);
  if (kernel->twin == kernel->entry) {
    ++counts.proven;
    return;
  }
  ++*(kernel->plan ? &counts.checked : &counts.unchecked);
  ++kernel->entry_launches;
}

static void note_entry_launch(Call *call, Kernel *kernel, const Launch *launch) {
  LaunchValues values = values_of(launch);
  prepare_checked_entry(call, kernel, &values);
  if (!may_be_capturing(launch->config.hStream)) count_entry_launch(call, kernel, launch);
}

static CUresult launch_through_driver(const Launch *launch, CUfunction function, void **arguments) {
  CUlaunchConfig config = launch->config;
  CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = true};
  if (launch->is_cooperative) {
    config.attrs = &cooperative;
    config.numAttrs = 1;
  }
  return driver.launch(&config, function, arguments, NULL);
}

// Releases the lock, and takes it again only if the driver refuses the twin.
static bool launch_twin(Call *call, Kernel *kernel, const Launch *launch, const LaunchValues *values) {
  void *arguments[twin_argument_count(kernel) + 1];
  uint64_t extra[kernel->proof.extra_count + 1];
  prepare_device(kernel, true);
  gather_twin_arguments(kernel, launch->arguments, arguments, extra);
  CUfunction twin = twin_with_attributes(kernel);
  if (kernel->plan->flags & PLAN_TWIN_USES_CHANNEL) remember_launch(kernel, values, trace_of(call), false);
  note_pool_uses(call, kernel, launch->config.hStream);
  note_recent(kernel);
  ++counts.proven;
  unlock_runtime();
  if (!launch_through_driver(launch, twin, arguments)) return true;
  lock_runtime();
  --counts.proven;
  --launch_number;
  return false;
}

// If this returns false, the caller makes the program's own call. That runs the checked entry or, if the
// launch is wrong, fails in just the way that it would have, which cudaGetLastError then reports.
static bool try_twin(const void *function, Launch launch) {
  Call *call = current_call();
  if (pushed_by.frame) call->caller = pushed_by;
  pushed_by.frame = NULL;
  launch.config.hStream = stream_of(call, launch.config.hStream);
  LaunchValues values = values_of(&launch);
  lock_runtime();
  Kernel *kernel = call->import->cudart ? kernel_of_symbol(call->import->cudart, function)
                                        : kernel_of_function((CUfunction)function);
  // A graph would freeze the proof, while its blocks can still be freed.
  bool can_prove =
      kernel && kernel->plan && has_arguments(kernel, &values) && !may_be_capturing(launch.config.hStream);
  Kernel *proven = can_prove ? prove_launch(kernel, &values) : NULL;
  if (proven && launch_twin(call, proven, &launch, &values)) return true;
  if (can_prove) {
    prepare_after_proof(call, kernel, &values, proven);
    count_entry_launch(call, kernel, &launch);
  } else {
    note_entry_launch(call, kernel, &launch);
  }
  unlock_runtime();
  return false;
}

static Launch runtime_launch(dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
  return (Launch){.config = {grid.x, grid.y, grid.z, block.x, block.y, block.z,
                             shared < UINT32_MAX ? shared : UINT32_MAX, stream, NULL, 0},
                  .arguments = arguments};
}

static cudaError_t replace_launch(const void *function, dim3 grid, dim3 block, void **arguments,
                                  size_t shared, cudaStream_t stream) {
  const Call *call = current_call();
  Launch launch = runtime_launch(grid, block, arguments, shared, stream);
  launch.is_cooperative = call->hooks->variant;
  return try_twin(function, launch)
             ? cudaSuccess
             : REAL(call, cudaLaunchKernel)(function, grid, block, arguments, shared, stream);
}

static cudaError_t replace_launch_ex(const cudaLaunchConfig_t *config, const void *function,
                                     void **arguments) {
  _Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute),
                 "launch attributes are passed on as they are");
  if (config) {
    Launch launch = runtime_launch(config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                                   config->stream);
    launch.config.attrs = (CUlaunchAttribute *)config->attrs;
    launch.config.numAttrs = config->numAttrs;
    if (try_twin(function, launch)) return cudaSuccess;
  }
  return REAL(current_call(), cudaLaunchKernelExC)(config, function, arguments);
}

// cuLaunchCooperativeKernel has the same arguments, but for the last.
static Launch driver_launch(const Call *call) {
  const cuLaunchKernel_params *given = call->arguments;
  return (Launch){{given->gridDimX, given->gridDimY, given->gridDimZ, given->blockDimX, given->blockDimY,
                   given->blockDimZ, given->sharedMemBytes, stream_of(call, given->hStream), NULL, 0},
                  given->kernelParams,
                  call->hooks->variant};
}

static CUresult replace_driver_launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                      CUstream stream, void **arguments, void **extra) {
  const Call *call = current_call();
  if (try_twin(function, driver_launch(call))) return CUDA_SUCCESS;
  return REAL(call, cuLaunchKernel)(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
                                    stream, arguments, extra);
}

static void before_driver_launch(Call *call) {
  Launch launch = driver_launch(call);
  if (!call->import || !call->hooks->replacement)
    note_entry_launch(call, kernel_of_function(ARGUMENTS(call, cuLaunchKernel_params)->f), &launch);
}

static void before_driver_launch_ex(Call *call) {
  const cuLaunchKernelEx_params *given = call->arguments;
  if (!given->config) return;
  Launch launch = {.config = *given->config, .arguments = given->kernelParams};
  launch.config.hStream = stream_of(call, launch.config.hStream);
  note_entry_launch(call, kernel_of_function(given->f), &launch);
}

static unsigned replace_push(dim3 grid, dim3 block, size_t shared, void *stream) {
  const Call *call = current_call();
  pushed_by = call->caller;
  return REAL(call, replace_push)(grid, block, shared, stream);
}

const Hooks launch_hooks[] = {
    {"__cudaPushCallConfiguration", REPLACED_BY(replace_push)},
    {"cudaLaunchKernel", REPLACED_BY(replace_launch)},
    {"cudaLaunchCooperativeKernel", REPLACED_BY(replace_launch), .variant = true},
    {"cudaLaunchKernelExC", REPLACED_BY(replace_launch_ex)},
    {"cuLaunchKernel", .before = before_driver_launch, REPLACED_BY(replace_driver_launch)},
    {"cuLaunchCooperativeKernel", .before = before_driver_launch, .variant = true},
    {"cuLaunchKernelEx", .before = before_driver_launch_ex},
    {0},
};
