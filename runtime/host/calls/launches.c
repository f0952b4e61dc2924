#include "launches.h"

#include "common/array.h"
#include "graph_uses.h"
#include "hooks.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/faults/log.h"
#include "host/kernels/arguments.h"
#include "host/kernels/coverage.h"
#include "host/kernels/forms.h"
#include "host/kernels/history.h"
#include "host/kernels/trials.h"
#include "host/kernels/waivers.h"
#include "host/ordering/ordering.h"
#include "report/errors.h"

#include <cupti.h>

// A launch in the driver's terms. The runtime's launch attributes have the same layout as the driver's.
typedef struct {
  CUlaunchConfig config;
  void **arguments;
  bool is_cooperative;
} Request;

// `<<<...>>>` launches from a stub, but it first pushes its configuration from the user's own line.
static _Thread_local Caller pushed_by;

static LaunchValues values_of(const Request *request) {
  const CUlaunchConfig *config = &request->config;
  return (LaunchValues){{config->gridDimX, config->gridDimY, config->gridDimZ},
                        {config->blockDimX, config->blockDimY, config->blockDimZ},
                        config->sharedMemBytes,
                        request->arguments};
}

static uint32_t gate_of(Call *call, Kernel *kernel) {
  return kernel->is_checked && any_access_is_suppressed() ? gate_for(kernel, trace_of(call)) : 0;
}

void prepare_node_launch(Call *call, Kernel *kernel, const LaunchValues *values) {
  if (!kernel) return;
  uint32_t gate = gate_of(call, kernel);
  uint32_t flags = flags_of(kernel, NULL);
  kernel->captured_gates |= gate;
  kernel->is_in_graph = true;
  choose_twin(kernel, values, gate); // This also makes the kernel's arguments known.
  prepare_kernel(kernel, flags);
  if (!(flags & PLAN_TWIN_USES_CHANNEL)) return;
  remember_launch(kernel, values, trace_of(call), gate);
  if (!sees_all_calls()) expect_unseen_launches(kernel->context);
}

static void note_pool_uses(Call *call, const Kernel *kernel, const Request *request) {
  const Twin *twin = &kernel->twin;
  note_stream_work(request->config.hStream);
  for (uint32_t i = 0; request->arguments && twin->uses_pool && i < twin->plan->root_count; ++i) {
    const PlanRoot *root = &plan_roots(twin->plan)[i];
    Block *block = root_is_used(&twin->proof, root) ? block_at(root_pointer(&twin->proof, root)) : NULL;
    if (block && block->source == SOURCE_POOL && !is_freed(block))
      note_use(block, request->config.hStream, root, trace_of(call));
  }
  // The host may learn through pinned memory that the kernel has done its work.
  if (twin->uses_pinned) note_stream_synchronized(request->config.hStream);
}

static void finish_launch(Call *call) {
  end_launch(&call->launch);
  arrfree(call->launch.doubtful_roots);
  call->finish = NULL;
}

// With a null twin, the entry runs.
static void start_launch(Call *call, Kernel *kernel, const Twin *twin, const Request *request,
                         uint32_t gate) {
  uint32_t flags = flags_of(kernel, twin);
  bool has_checks = flags & PLAN_TWIN_USES_CHANNEL;
  prepare_kernel(kernel, flags);
  call->launch = (Launch){.context = kernel->context,
                          .flags = flags,
                          .gates = has_checks ? gate : 0,
                          .home = kernel->context,
                          .stream = request->config.hStream};
  if (has_checks) {
    LaunchValues values = values_of(request);
    remember_launch(kernel, &values, trace_of(call), gate);
    make_room_in_log(kernel->context);
  }
  if (has_checks && !twin && request->arguments) {
    collect_doubtful_roots(kernel, &call->launch.doubtful_roots);
    call->launch.is_suspect = remember_arguments(kernel);
  }
  note_pool_uses(call, kernel, request);
  if (request->arguments) check_launch_for_graph_memory(call, kernel);
  if (begin_launch(&call->launch)) call->finish = finish_launch;
}

static void start_entry_launch(Call *call, Kernel *kernel, const Request *request, uint32_t gate) {
  start_launch(call, kernel, NULL, request, gate);
  count_launch(kernel, flags_of(kernel, NULL));
}

// For a launch that the runtime cannot redirect.
static void follow_launch(Call *call, CUfunction function, Request request) {
  request.config.hStream = stream_of(call, request.config.hStream);
  LaunchValues values = values_of(&request);
  Kernel *kernel = kernel_of_function(context_of_stream(request.config.hStream), function);
  if (!kernel) return;
  if (is_capturing(request.config.hStream)) {
    prepare_node_launch(call, kernel, &values);
    return;
  }
  uint32_t gate = gate_of(call, kernel);
  choose_twin(kernel, &values, gate);
  start_entry_launch(call, kernel, &request, gate);
}

static CUresult launch_through_driver(const Request *request, CUfunction function, void **arguments) {
  CUlaunchConfig config = request->config;
  CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = true};
  if (request->is_cooperative) {
    config.attrs = &cooperative;
    config.numAttrs = 1;
  }
  return driver.launch(&config, function, arguments, NULL);
}

// Releases the lock, and takes it again only if the driver refuses the twin.
static bool launch_twin(Call *call, Kernel *kernel, Twin *twin, const Request *request, uint32_t gate) {
  void *arguments[twin_argument_count(twin) + 1];
  uint64_t extra[twin->proof.extra_count + 1];
  gather_twin_arguments(twin, request->arguments, arguments, extra);
  start_launch(call, kernel, twin, request, gate);
  if (twin->plan->flags & PLAN_TWIN_TAKES_TABLE) extra[0] = (uintptr_t)kernel->context->header.table;
  CUfunction function = function_of_twin(kernel, twin);
  count_launch(kernel, twin->plan->flags);
  unlock_runtime();
  if (!launch_through_driver(request, function, arguments)) return true;
  lock_runtime();
  discount_launch(kernel, twin->plan->flags);
  if (call->finish) finish_launch(call);
  return false;
}

// Whether a launch into the stream of another device works is for the program's own call to find out.
static bool is_on_current_device(const Kernel *kernel) {
  const Context *current = arrlen(living_contexts()) > 1 ? current_context() : kernel->context;
  return current && current->device == kernel->context->device;
}

// If this returns false, the caller makes the program's own call. That runs the checked entry or, if the
// launch is wrong, fails in just the way that it would have, which cudaGetLastError then reports.
static bool try_twin(const void *function, Request request) {
  Call *call = current_call();
  if (pushed_by.frame) call->caller = pushed_by;
  pushed_by.frame = NULL;
  request.config.hStream = stream_of(call, request.config.hStream);
  LaunchValues values = values_of(&request);
  lock_runtime();
  Context *context = context_of_stream(request.config.hStream);
  Kernel *kernel = call->import->cudart ? kernel_of_symbol(context, call->import->cudart, function)
                                        : kernel_of_function(context, (CUfunction)function);
  // A graph would freeze the proof, while its blocks can still be freed.
  if (kernel && is_capturing(request.config.hStream)) {
    prepare_node_launch(call, kernel, &values);
  } else if (kernel) {
    uint32_t gate = gate_of(call, kernel);
    Twin *twin = choose_twin(kernel, &values, gate);
    if (twin && is_on_current_device(kernel) && launch_twin(call, kernel, twin, &request, gate)) return true;
    start_entry_launch(call, kernel, &request, gate);
  }
  unlock_runtime();
  return false;
}

static Request runtime_request(dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
  return (Request){.config = {grid.x, grid.y, grid.z, block.x, block.y, block.z,
                              shared < UINT32_MAX ? shared : UINT32_MAX, stream, NULL, 0},
                   .arguments = arguments};
}

static cudaError_t replace_launch(const void *function, dim3 grid, dim3 block, void **arguments,
                                  size_t shared, cudaStream_t stream) {
  const Call *call = current_call();
  Request request = runtime_request(grid, block, arguments, shared, stream);
  request.is_cooperative = call->hooks->variant;
  return try_twin(function, request)
             ? cudaSuccess
             : REAL(call, cudaLaunchKernel)(function, grid, block, arguments, shared, stream);
}

static cudaError_t replace_launch_ex(const cudaLaunchConfig_t *config, const void *function,
                                     void **arguments) {
  _Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute),
                 "launch attributes are passed on as they are");
  if (config) {
    Request request = runtime_request(config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                                      config->stream);
    request.config.attrs = (CUlaunchAttribute *)config->attrs;
    request.config.numAttrs = config->numAttrs;
    if (try_twin(function, request)) return cudaSuccess;
  }
  return REAL(current_call(), cudaLaunchKernelExC)(config, function, arguments);
}

// cuLaunchCooperativeKernel has the same arguments, but for the last.
static Request driver_request(const Call *call) {
  const cuLaunchKernel_params *given = call->arguments;
  return (Request){{given->gridDimX, given->gridDimY, given->gridDimZ, given->blockDimX, given->blockDimY,
                    given->blockDimZ, given->sharedMemBytes, given->hStream, NULL, 0},
                   given->kernelParams,
                   call->hooks->variant};
}

static CUresult replace_driver_launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                      CUstream stream, void **arguments, void **extra) {
  const Call *call = current_call();
  if (try_twin(function, driver_request(call))) return CUDA_SUCCESS;
  return REAL(call, cuLaunchKernel)(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
                                    stream, arguments, extra);
}

static void before_driver_launch(Call *call) {
  if (!call->import || !call->hooks->replacement)
    follow_launch(call, ARGUMENTS(call, cuLaunchKernel_params)->f, driver_request(call));
}

static void before_driver_launch_ex(Call *call) {
  const cuLaunchKernelEx_params *given = call->arguments;
  if (!given->config) return;
  follow_launch(call, given->f, (Request){.config = *given->config, .arguments = given->kernelParams});
}

// Its shape and arguments were set by earlier calls.
static void before_legacy_launch(Call *call) {
  CUstream stream = call->hooks->variant ? ARGUMENTS(call, cuLaunchGridAsync_params)->hStream : NULL;
  follow_launch(call, HANDLE_ARGUMENT(call, 0), (Request){.config.hStream = stream});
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
    {"cuLaunch", .before = before_legacy_launch},
    {"cuLaunchGrid", .before = before_legacy_launch},
    {"cuLaunchGridAsync", .before = before_legacy_launch, .variant = true},
    {0},
};
