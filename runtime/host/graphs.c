// Graphs always hold the checked entries. In an executable graph the runtime puts the twins in their place,
// and takes them out again before a replay for which a proof no longer holds.
#include "common/array.h"
#include "device_state.h"
#include "faults.h"
#include "hooks.h"
#include "launch.h"
#include "lock.h"
#include "mappings.h"
#include "observer.h"
#include "ordering.h"

#include <cupti.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  CUgraphNode handle;
  Kernel *kernel;
  CUDA_KERNEL_NODE_PARAMS parameters; // With its own copy of the arguments.
  uint64_t *extra;                    // An array: the parameters that the twin has, if it is in place.
  const Kernel *twin;                 // The form of the kernel whose twin is in place, or null.
} KernelNode;

typedef struct {
  CUgraphExec key;
  CUgraph graph; // Updating a node needs it, so the program's cudaGraphDestroy is put off.
  bool owns_graph;
  KernelNode *nodes;
  bool is_current;
  uint64_t blocks_version, table_moves;
  uint64_t twin_count;
} Executable;

enum { WITH_FLAGS = 1, WITH_PARAMETERS };

static Executable *executables;
static _Thread_local Executable newborn;

static void *handle_argument(const Call *call, int position) {
  return ((void *const *)call->arguments)[position];
}

static LaunchValues values_of(const CUDA_KERNEL_NODE_PARAMS *node) {
  return (LaunchValues){{node->gridDimX, node->gridDimY, node->gridDimZ},
                        {node->blockDimX, node->blockDimY, node->blockDimZ},
                        node->sharedMemBytes,
                        node->kernelParams};
}

static Kernel *kernel_of_parameters(const CUDA_KERNEL_NODE_PARAMS *node) {
  return kernel_of_function(node->func ? node->func : (CUfunction)node->kern);
}

static void prepare_parameters(Call *call, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  LaunchValues values = values_of(parameters);
  prepare_checked_entry(call, kernel_of_parameters(parameters), &values);
}

static bool read_kernel_node(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  return !driver.cuGraphNodeGetType(node, &type) && type == CU_GRAPH_NODE_TYPE_KERNEL &&
         !driver.cuGraphKernelNodeGetParams(node, parameters);
}

static void prepare_node(Call *call, CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS kernel = {0};
  CUDA_MEM_ALLOC_NODE_PARAMS memory = {0};
  if (read_kernel_node(node, &kernel))
    prepare_parameters(call, &kernel);
  else if (!driver.cuGraphMemAllocNodeGetParams(node, &memory) && memory.bytesize)
    add_graph_block((Block){
        .object = {memory.dptr, memory.bytesize, memory.dptr + memory.bytesize, OBJECT_BLOCK, SPACE_GLOBAL},
        .context = current_context(),
        .allocation = trace_of(call)});
}

static void after_add_node(Call *call) { prepare_node(call, *(CUgraphNode *)handle_argument(call, 0)); }
static void after_set_node(Call *call) { prepare_node(call, handle_argument(call, 0)); }

static void free_node(KernelNode *node) {
  FOR_EACH(argument, node->parameters.kernelParams) free(*argument);
  arrfree(node->parameters.kernelParams);
  arrfree(node->extra);
}

static void free_nodes(Executable *executable) {
  FOR_EACH(node, executable->nodes) free_node(node);
  arrfree(executable->nodes);
}

static void keep_node(Executable *executable, CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  KernelNode node = {.handle = handle, .kernel = kernel_of_parameters(parameters), .parameters = *parameters};
  CUkernelNodeAttrValue attribute = {0};
  driver.cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &attribute);
  if (!node.kernel || !node.kernel->twin || parameters->extra ||
      attribute.deviceUpdatableKernelNode.deviceUpdatable)
    return;
  node.parameters.kernelParams = NULL;
  for (uint32_t i = 0; i < node.kernel->plan->parameter_count; ++i) {
    size_t size = 0;
    if (!parameters->kernelParams || driver.cuFuncGetParamInfo(node.kernel->entry, i, &(size_t){0}, &size)) {
      free_node(&node);
      return;
    }
    arrput(node.parameters.kernelParams, memcpy(malloc(size), parameters->kernelParams[i], size));
  }
  arrput(executable->nodes, node);
  executable->is_current = false;
}

static Executable read_graph(CUgraph graph) {
  Executable executable = {.graph = graph};
  size_t count = 0;
  driver.cuGraphGetNodes(executable.graph, NULL, &count);
  CUgraphNode *nodes = calloc(count + 1, sizeof(CUgraphNode));
  if (!nodes || driver.cuGraphGetNodes(executable.graph, nodes, &count)) count = 0;
  for (size_t i = 0; i < count; ++i) {
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    if (read_kernel_node(nodes[i], &parameters)) keep_node(&executable, nodes[i], &parameters);
  }
  free((void *)nodes);
  return executable;
}

// Before there is an executable, this sets the graph's own node.
static CUresult set_node(const Executable *executable, const KernelNode *node,
                         const CUDA_KERNEL_NODE_PARAMS *parameters) {
  return executable->key ? driver.cuGraphExecKernelNodeSetParams(executable->key, node->handle, parameters)
                         : driver.cuGraphKernelNodeSetParams(node->handle, parameters);
}

static void put_entry(const Executable *executable, KernelNode *node) {
  if (node->twin) set_node(executable, node, &node->parameters);
  node->twin = NULL;
}

static void put_twin(const Executable *executable, KernelNode *node, Kernel *kernel) {
  size_t count = kernel->proof.extra_count;
  proof_set_table(&kernel->proof, kernel->context->header.table);
  if (kernel->twin == kernel->entry ||
      (node->twin == kernel &&
       (!count || !memcmp(node->extra, kernel->proof.extra, count * sizeof *node->extra))))
    return;
  void *arguments[twin_argument_count(kernel) + 1];
  arrsetlen(node->extra, count);
  gather_twin_arguments(kernel, node->parameters.kernelParams, arguments, node->extra);
  CUDA_KERNEL_NODE_PARAMS twin = node->parameters;
  twin.func = twin_with_attributes(kernel);
  twin.kern = NULL;
  twin.kernelParams = arguments;
  if (set_node(executable, node, &twin))
    put_entry(executable, node);
  else
    node->twin = kernel;
}

static void prove_nodes(Executable *executable) {
  executable->is_current = true;
  executable->twin_count = 0;
  FOR_EACH(node, executable->nodes) {
    LaunchValues values = values_of(&node->parameters);
    Kernel *proven = prove_launch(node->kernel, &values);
    if (proven)
      put_twin(executable, node, proven);
    else
      put_entry(executable, node);
    executable->is_current &= node->kernel->is_stable && (!proven || proven->is_stable);
    executable->twin_count += node->twin || node->kernel->twin == node->kernel->entry;
  }
  executable->blocks_version = blocks_version();
  executable->table_moves = table_moves();
}

static uint64_t instantiation_flags(const Call *call) {
  if (call->hooks->variant == WITH_PARAMETERS) {
    const CUDA_GRAPH_INSTANTIATE_PARAMS *parameters = handle_argument(call, 2);
    return parameters ? parameters->flags : 0;
  }
  return call->hooks->variant == WITH_FLAGS ? ARGUMENTS(call, uint64_t)[2] : 0;
}

// Under CUPTI an executable runs more slowly once it has been updated. So the graph holds the twins for as
// long as it is being instantiated.
static void before_instantiate(Call *call) {
  // A launch or a free that the runtime does not see would leave a twin in place that is no longer safe.
  if (!observer_is_active() || !handle_argument(call, 1) ||
      instantiation_flags(call) & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
    return;
  newborn = read_graph(handle_argument(call, 1));
  prove_nodes(&newborn);
}

static void after_instantiate(Call *call) {
  FOR_EACH(node, newborn.nodes)
    if (node->twin) set_node(&newborn, node, &node->parameters);
  if (newborn.nodes && !call->result) {
    newborn.key = *(CUgraphExec *)handle_argument(call, 0);
    hmputs(executables, newborn);
  } else {
    free_nodes(&newborn);
  }
  newborn = (Executable){0};
}

static void publish_tables(void) {
  Context *context = current_context();
  if (context)
    publish_table(context);
  else
    FOR_EACH(each, all_contexts())
      if (!(*each)->is_gone) publish_table(*each);
}

static void before_launch(Call *call) {
  CUgraphExec handle = handle_argument(call, 0);
  Executable *executable = hmgetp_null(executables, handle);
  if (executable && (!executable->is_current || executable->blocks_version != blocks_version()))
    prove_nodes(executable);
  publish_tables();
  if (executable) {
    if (executable->table_moves != table_moves()) prove_nodes(executable); // Twins hold its address.
    launch_counts()->proven += executable->twin_count;
    launch_counts()->checked += arrlenu(executable->nodes) - executable->twin_count;
  }
  note_stream_work(stream_of(call, handle_argument(call, 1)));
}

// Hands the graph on to another executable that needs it. Returns false if there is none.
static bool pass_graph_on(CUgraph graph) {
  for (ptrdiff_t i = 0; i < hmlen(executables); ++i)
    if (executables[i].graph == graph) return executables[i].owns_graph = true;
  return false;
}

static void let_go(CUgraphExec handle, bool restore) {
  const Executable *known = hmgetp_null(executables, handle);
  if (!known) return;
  Executable executable = *known;
  (void)hmdel(executables, handle);
  FOR_EACH(node, restore ? executable.nodes : NULL) put_entry(&executable, node);
  free_nodes(&executable);
  if (executable.owns_graph && !pass_graph_on(executable.graph)) driver.cuGraphDestroy(executable.graph);
}

static void before_executable_changes(Call *call) { let_go(handle_argument(call, 0), true); }
static void before_executable_goes(Call *call) { let_go(handle_argument(call, 0), false); }

static void let_go_of_graph(CUgraph graph) {
  for (ptrdiff_t i = hmlen(executables) - 1; i >= 0; --i)
    if (!graph || executables[i].graph == graph) let_go(executables[i].key, true);
}

static void before_graph_goes(Call *call) {
  if (!call->import) let_go_of_graph(handle_argument(call, 0));
}

static void before_node_goes(Call *call) {
  (void)call;
  let_go_of_graph(NULL);
}

static int destroy_graph_later(CUgraph graph) {
  lock_runtime();
  bool is_needed = pass_graph_on(graph);
  unlock_runtime();
  return is_needed ? 0 : REAL(current_call(), destroy_graph_later)(graph);
}

static void replace_node(Call *call, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  CUgraphExec handle = handle_argument(call, 0);
  Executable *executable = hmgetp_null(executables, handle);
  prepare_parameters(call, parameters);
  if (!executable) return;
  for (ptrdiff_t i = arrlen(executable->nodes) - 1; i >= 0; --i) {
    if (executable->nodes[i].handle != handle_argument(call, 1)) continue;
    free_node(&executable->nodes[i]);
    arrdelswap(executable->nodes, i);
  }
  executable->is_current = false;
  keep_node(executable, handle_argument(call, 1), parameters);
}

static void after_driver_update(Call *call) { replace_node(call, handle_argument(call, 2)); }

static void after_runtime_update(Call *call) {
  const struct cudaKernelNodeParams *given = handle_argument(call, 2);
  const Kernel *kernel = kernel_of_symbol(call->import->cudart, given->func);
  replace_node(call, &(CUDA_KERNEL_NODE_PARAMS){kernel ? kernel->entry : NULL, given->gridDim.x,
                                                given->gridDim.y, given->gridDim.z, given->blockDim.x,
                                                given->blockDim.y, given->blockDim.z, given->sharedMemBytes,
                                                given->kernelParams, given->extra, NULL, NULL});
}

#define INSTANTIATES(form)                                                                                   \
  .before = before_instantiate, .after = after_instantiate, .after_failure = after_instantiate,              \
  .variant = (form)

const Hooks graph_hooks[] = {
    BOTH_APIS("GraphAddKernelNode", .after = after_add_node),
    BOTH_APIS("GraphAddMemAllocNode", .after = after_add_node),
    BOTH_APIS("GraphAddNode", .after = after_add_node),
    BOTH_APIS("GraphKernelNodeSetParams", .after = after_set_node),
    BOTH_APIS("GraphNodeSetParams", .after = after_set_node),
    {"cudaGraphInstantiate", INSTANTIATES(WITH_FLAGS)},
    {"cuGraphInstantiate", INSTANTIATES(0)},
    BOTH_APIS("GraphInstantiateWithFlags", INSTANTIATES(WITH_FLAGS)),
    BOTH_APIS("GraphInstantiateWithParams", INSTANTIATES(WITH_PARAMETERS)),
    BOTH_APIS("GraphLaunch", .before = before_launch),
    BOTH_APIS("GraphExecUpdate", .before = before_executable_changes, .flags = HOOK_MAY_FAIL),
    BOTH_APIS("GraphExecNodeSetParams", .before = before_executable_changes),
    BOTH_APIS("GraphExecDestroy", .before = before_executable_goes),
    BOTH_APIS("GraphDestroy", .before = before_graph_goes, REPLACED_BY(destroy_graph_later)),
    BOTH_APIS("GraphDestroyNode", .before = before_node_goes),
    {"cudaGraphExecKernelNodeSetParams", .after = after_runtime_update, .flags = HOOK_NEEDS_CUDART},
    {"cuGraphExecKernelNodeSetParams", .after = after_driver_update},
    {0},
};
