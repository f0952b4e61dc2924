// Follows graphs as they are built, instantiated, changed and launched.
#include "common/array.h"
#include "copies.h"
#include "graph_uses.h"
#include "hooks.h"
#include "host/blocks/graph_memory.h"
#include "host/context/limits.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/faults/log.h"
#include "host/kernels/coverage.h"
#include "host/kernels/executables.h"
#include "host/kernels/forms.h"
#include "host/ordering/ordering.h"
#include "launches.h"
#include "report/options.h"

#include <cupti.h>
#include <string.h>

enum { WITH_FLAGS = 1, WITH_PARAMETERS };

static _Thread_local Executable newborn;
static _Thread_local Launch *replaying; // An array, with its own copies of the roots.

static Executable *executable_argument(const Call *call) { return executable_of(HANDLE_ARGUMENT(call, 0)); }

static void prepare_parameters(Call *call, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  LaunchValues values = values_of_node(parameters);
  prepare_node_launch(call, kernel_of_node(parameters), &values);
}

static void prepare_node(Call *call, CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel = {0};
  CUDA_MEM_ALLOC_NODE_PARAMS memory = {0};
  CUdeviceptr freed = 0;
  if (read_kernel_node(node, &kernel))
    prepare_parameters(call, &kernel);
  else if (!driver.cuGraphMemAllocNodeGetParams(node, &memory) && memory.bytesize)
    add_graph_block((Block){.object = block_object(memory.dptr, memory.bytesize, 0),
                            .context = current_context(),
                            .allocation = trace_of(call)});
  else if (any_graph_memory() && !driver.cuGraphMemFreeNodeGetParams(node, &freed))
    note_graph_release(freed, trace_of(call));
  else
    check_copy(call, copy_of_node(node));
}

static void after_add_node(Call *call) { prepare_node(call, *(CUgraphNode *)HANDLE_ARGUMENT(call, 0)); }
static void after_set_node(Call *call) { prepare_node(call, HANDLE_ARGUMENT(call, 0)); }
static void after_get_node(Call *call) { note_node_exposed(HANDLE_ARGUMENT(call, 0)); }

static uint64_t instantiation_flags(const Call *call) {
  if (call->hooks->variant == WITH_PARAMETERS) {
    const CUDA_GRAPH_INSTANTIATE_PARAMS *parameters = HANDLE_ARGUMENT(call, 2);
    return parameters ? parameters->flags : 0;
  }
  return call->hooks->variant == WITH_FLAGS ? ARGUMENTS(call, uint64_t)[2] : 0;
}

static void finish_instantiation(Call *call) {
  end_instantiation(newborn, call->result ? NULL : *(CUgraphExec *)HANDLE_ARGUMENT(call, 0));
}

static void before_instantiation(Call *call) {
  if (!HANDLE_ARGUMENT(call, 1)) return;
  newborn = begin_instantiation(HANDLE_ARGUMENT(call, 1),
                                instantiation_flags(call) & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
  call->finish = finish_instantiation;
}

static void finish_replay(Call *call) {
  (void)call;
  FOR_EACH(launch, replaying) {
    end_launch(launch);
    arrfree(launch->doubtful_roots);
  }
  arrfree(replaying);
}

static void start_part(Call *call, Launch launch, Context *home, CUstream stream) {
  const uint64_t *roots = launch.doubtful_roots;
  if (launch.context->is_gone) return;
  launch.home = home;
  launch.stream = stream;
  launch.doubtful_roots = NULL;
  if (launch.flags & PLAN_MAKES_CALLS) make_room_on_stack(launch.context);
  if (launch.flags & PLAN_TWIN_USES_CHANNEL) make_room_in_log(launch.context);
  if (!begin_launch(&launch)) return;
  FOR_EACH(root, roots) arrput(launch.doubtful_roots, *root);
  arrput(replaying, launch);
  call->finish = finish_replay;
}

// The blocks of a copy may have been freed since its node was made.
static void check_copies(Call *call, Executable *executable) {
  if (executable->copies_version == blocks_version()) return;
  FOR_EACH(node, executable->copies) check_copy(call, node->copy);
  executable->copies_version = blocks_version();
}

static void before_launch(Call *call) {
  Executable unseen = {.is_opaque = true};
  Executable *executable = executable_argument(call) ? executable_argument(call) : &unseen;
  CUstream stream = stream_of(call, HANDLE_ARGUMENT(call, 1));
  Context *home = context_of_stream(stream);
  if (!home || is_capturing(stream)) return;
  if (executable->meets_others || executable == &unseen)
    forget_graph_memory();
  else
    check_memory_events(call, executable->memory_events);
  check_copies(call, executable);
  call->is_reported = false; // The launch goes ahead, and may fail in its own right.
  prepare_replay(executable);
  FOR_EACH(launch, executable->launches) start_part(call, *launch, home, stream);
  FOR_EACH(node, options.summary ? executable->kernels : NULL)
    count_launch(node->kernel, flags_of(node->kernel, node->twin));
  if (executable->meets_others || executable->is_opaque) assume_all_finished();
  note_stream_work(stream);
  arrfree(unseen.launches);
}

static void before_update(Call *call) {
  if (executable_argument(call)) keep_entries(executable_argument(call));
}

static void after_update(Call *call) {
  if (executable_argument(call)) replace_all_nodes(executable_argument(call), HANDLE_ARGUMENT(call, 1));
}

// The runtime no longer knows what the executable copies, or which kernels it runs.
static void lose_track(Executable *executable) {
  arrfree(executable->copies);
  remove_uses(&executable->memory_events, NULL);
  executable->is_opaque = true;
  executable->is_current = false;
}

static void after_child_update(Call *call) {
  if (executable_argument(call)) lose_track(executable_argument(call));
}

static void after_any_node_update(Call *call) {
  Executable *executable = executable_argument(call);
  Copy copy = copy_of_node_parameters(HANDLE_ARGUMENT(call, 2), !strncmp(call->name, "cuda", strlen("cuda")));
  check_copy(call, copy);
  if (executable && copy.target.size + copy.source.size)
    replace_copy_node(executable, HANDLE_ARGUMENT(call, 1), copy);
  else if (executable)
    lose_track(executable);
}

static void after_node_switched(Call *call) {
  if (executable_argument(call))
    replace_copy_node(executable_argument(call), HANDLE_ARGUMENT(call, 1), (Copy){0});
}

static void before_executable_goes(Call *call) { forget_executable(HANDLE_ARGUMENT(call, 0)); }

static void before_graph_goes(Call *call) {
  if (!call->import && HANDLE_ARGUMENT(call, 0)) keep_entries_of(HANDLE_ARGUMENT(call, 0));
}

static void before_node_goes(Call *call) {
  (void)call;
  keep_entries_of(NULL);
}

static int destroy_graph_later(CUgraph graph) {
  lock_runtime();
  bool is_needed = adopt_graph(graph);
  unlock_runtime();
  return is_needed ? 0 : REAL(current_call(), destroy_graph_later)(graph);
}

static void replace_node(Call *call, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  prepare_parameters(call, parameters);
  if (executable_argument(call))
    replace_kernel_node(executable_argument(call), HANDLE_ARGUMENT(call, 1), parameters);
}

static void after_driver_update(Call *call) { replace_node(call, HANDLE_ARGUMENT(call, 2)); }

static void after_runtime_update(Call *call) {
  const struct cudaKernelNodeParams *given = HANDLE_ARGUMENT(call, 2);
  const Executable *executable = executable_argument(call);
  Context *context = NULL;
  FOR_EACH(node, executable ? executable->kernels : NULL)
    if (node->handle == HANDLE_ARGUMENT(call, 1) && !node->kernel->context->is_gone)
      context = node->kernel->context;
  const Kernel *kernel = kernel_of_symbol(context, call->import->cudart, given->func);
  replace_node(call, &(CUDA_KERNEL_NODE_PARAMS){kernel ? kernel->entry : NULL, given->gridDim.x,
                                                given->gridDim.y, given->gridDim.z, given->blockDim.x,
                                                given->blockDim.y, given->blockDim.z, given->sharedMemBytes,
                                                given->kernelParams, given->extra, NULL, NULL});
}

#define INSTANTIATES(form) .before = before_instantiation, .variant = (form)

const Hooks graph_hooks[] = {
    BOTH_APIS("GraphAddKernelNode", .after = after_add_node),
    BOTH_APIS("GraphAddMemAllocNode", .after = after_add_node),
    BOTH_APIS("GraphAddMemFreeNode", .after = after_add_node),
    BOTH_APIS("GraphAddNode", .after = after_add_node),
    BOTH_APIS("GraphKernelNodeSetParams", .after = after_set_node),
    BOTH_APIS("GraphNodeSetParams", .after = after_set_node),
    BOTH_APIS("GraphKernelNodeGetParams", .after = after_get_node),
    BOTH_APIS("GraphNodeGetParams", .after = after_get_node),
    {"cudaGraphInstantiate", INSTANTIATES(WITH_FLAGS)},
    {"cuGraphInstantiate", INSTANTIATES(0)},
    BOTH_APIS("GraphInstantiateWithFlags", INSTANTIATES(WITH_FLAGS)),
    BOTH_APIS("GraphInstantiateWithParams", INSTANTIATES(WITH_PARAMETERS)),
    BOTH_APIS("GraphLaunch", .before = before_launch),
    BOTH_APIS("GraphExecUpdate", .before = before_update, .after = after_update, .flags = HOOK_MAY_FAIL),
    BOTH_APIS("GraphExecNodeSetParams", .before = before_update, .after = after_any_node_update),
    BOTH_APIS("GraphExecChildGraphNodeSetParams", .after = after_child_update),
    BOTH_APIS("GraphNodeSetEnabled", .after = after_node_switched),
    BOTH_APIS("GraphExecDestroy", .before = before_executable_goes),
    BOTH_APIS("GraphDestroy", .before = before_graph_goes, REPLACED_BY(destroy_graph_later)),
    BOTH_APIS("GraphDestroyNode", .before = before_node_goes),
    {"cudaGraphExecKernelNodeSetParams", .after = after_runtime_update, .flags = HOOK_NEEDS_CUDART},
    {"cuGraphExecKernelNodeSetParams", .after = after_driver_update},
    {0},
};
