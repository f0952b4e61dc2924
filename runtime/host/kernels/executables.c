#include "executables.h"

#include "common/array.h"
#include "forms.h"
#include "host/blocks/graph_memory.h"
#include "host/blocks/table.h"
#include "host/driver/sight.h"
#include "trials.h"

#include <stdlib.h>

static Executable *executables;

Executable *executable_of(CUgraphExec handle) { return hmgetp_null(executables, handle); }

static void add_kernel_node(Executable *executable, CUgraphNode handle,
                            const CUDA_KERNEL_NODE_PARAMS *parameters, bool can_change) {
  KernelNode node = node_create(handle, parameters, can_change);
  if (node.kernel) arrput(executable->kernels, node);
  executable->is_current = false;
}

static void read_graph(Executable *executable, CUgraph graph, bool can_change);

static void read_kernel_uses(Executable *executable, CUgraphNode handle,
                             const CUDA_KERNEL_NODE_PARAMS *parameters) {
  Kernel *kernel = any_graph_memory() && parameters->kernelParams ? kernel_of_node(parameters) : NULL;
  LaunchValues values = values_of_node(parameters);
  if (!kernel) return;
  choose_twin(kernel, &values, kernel->captured_gates);
  add_kernel_uses(&executable->memory_events, kernel, handle);
}

static void read_node(Executable *executable, CUgraphNode handle, bool can_change) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUDA_KERNEL_NODE_PARAMS parameters = {0};
  CUgraph child = NULL;
  driver.cuGraphNodeGetType(handle, &type);
  switch (type) {
  case CU_GRAPH_NODE_TYPE_KERNEL:
    if (driver.cuGraphKernelNodeGetParams(handle, &parameters)) break;
    add_kernel_node(executable, handle, &parameters, can_change);
    read_kernel_uses(executable, handle, &parameters);
    break;
  case CU_GRAPH_NODE_TYPE_MEMCPY:
  case CU_GRAPH_NODE_TYPE_MEMSET:
    arrput(executable->copies, ((CopyNode){handle, copy_of_node(handle)}));
    add_copy_uses(&executable->memory_events, arrlast(executable->copies).copy, handle);
    break;
  case CU_GRAPH_NODE_TYPE_GRAPH:
    if (!driver.cuGraphChildGraphNodeGetGraph(handle, &child)) read_graph(executable, child, false);
    break;
  case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
  case CU_GRAPH_NODE_TYPE_MEM_FREE: add_allocation_or_free(&executable->memory_events, handle); break;
  case CU_GRAPH_NODE_TYPE_EMPTY: break;
  case CU_GRAPH_NODE_TYPE_CONDITIONAL: executable->is_opaque = true; break;
  default: executable->meets_others = true;
  }
}

static void read_graph(Executable *executable, CUgraph graph, bool can_change) {
  size_t count = 0;
  driver.cuGraphGetNodes(graph, NULL, &count);
  CUgraphNode *nodes = (CUgraphNode *)allocate_zeroed((count + 1) * sizeof(CUgraphNode));
  if (count && driver.cuGraphGetNodes(graph, nodes, &count)) count = 0;
  if (count && any_graph_memory()) sort_nodes(graph, nodes, count);
  for (size_t i = 0; i < count; ++i) read_node(executable, nodes[i], can_change);
  free((void *)nodes);
}

static void free_launches(Executable *executable) {
  FOR_EACH(launch, executable->launches) arrfree(launch->doubtful_roots);
  arrfree(executable->launches);
}

static void free_nodes(Executable *executable) {
  FOR_EACH(node, executable->kernels) node_destroy(node);
  arrfree(executable->kernels);
  arrfree(executable->copies);
  arrfree(executable->memory_events);
  free_launches(executable);
  executable->is_current = false;
}

static Launch *launch_in(Executable *executable, Context *context) {
  FOR_EACH(launch, executable->launches)
    if (launch->context == context) return launch;
  arrput(executable->launches, (Launch){.context = context});
  return &arrlast(executable->launches);
}

static uint64_t all_table_moves(void) {
  uint64_t moves = 0;
  FOR_EACH(context, living_contexts()) moves += table_moves(*context);
  return moves;
}

static void choose_forms(Executable *executable) {
  free_launches(executable);
  executable->is_current = true;
  FOR_EACH(node, executable->kernels) {
    Kernel *kernel = node->kernel;
    if (kernel->context->is_gone) continue;
    executable->is_current &= put_best_form(executable->key, node);
    Launch *launch = launch_in(executable, kernel->context);
    launch->flags |= flags_of(kernel, node->twin) | (executable->meets_others ? PLAN_POLLS : 0);
    launch->gates |= kernel->captured_gates;
    if (node->can_change && !node->twin) collect_doubtful_roots(kernel, &launch->doubtful_roots);
  }
  FOR_EACH(context, executable->is_opaque ? living_contexts() : NULL)
    if ((*context)->has_run_checks)
      launch_in(executable, *context)->flags |= PLAN_TWIN_USES_CHANNEL | PLAN_TWIN_USES_TABLE | PLAN_POLLS;
  executable->blocks_version = blocks_version();
  executable->table_moves = all_table_moves();
}

// Under CUPTI an executable runs more slowly once it has been updated. So the graph holds the twins for as
// long as it is being instantiated.
Executable begin_instantiation(CUgraph graph, bool is_launched_by_device) {
  // A launch or a free that the runtime does not see would leave a twin in place that is no longer safe.
  bool is_in_sight = sees_all_calls() && !is_launched_by_device;
  Executable executable = {.graph = is_in_sight ? graph : NULL};
  read_graph(&executable, graph, is_in_sight);
  choose_forms(&executable);
  FOR_EACH(launch, is_launched_by_device ? executable.launches : NULL)
    if (launch->flags & PLAN_TWIN_USES_TABLE) expect_unseen_launches(launch->context);
  return executable;
}

void end_instantiation(Executable executable, CUgraphExec handle) {
  bool can_change = false;
  FOR_EACH(node, executable.kernels) {
    KernelNode in_graph = *node;
    put_entry(NULL, &in_graph);
    can_change |= node->can_change;
  }
  if (!handle) {
    free_nodes(&executable);
    return;
  }
  forget_executable(handle); // An earlier one may have been destroyed unseen.
  executable.key = handle;
  if (!can_change) executable.graph = NULL;
  hmputs(executables, executable);
}

void prepare_replay(Executable *executable) {
  if (!executable->is_current || executable->blocks_version != blocks_version()) choose_forms(executable);
  FOR_EACH(launch, executable->launches)
    if (launch->flags & PLAN_TWIN_USES_TABLE && !launch->context->is_gone) publish_table(launch->context);
  if (executable->table_moves != all_table_moves())
    choose_forms(executable); // Twins hold the table's address.
}

void replace_kernel_node(Executable *executable, CUgraphNode handle,
                         const CUDA_KERNEL_NODE_PARAMS *parameters) {
  for (ptrdiff_t i = arrlen(executable->kernels) - 1; i >= 0; --i) {
    if (executable->kernels[i].handle != handle) continue;
    node_destroy(&executable->kernels[i]);
    arrdelswap(executable->kernels, i);
  }
  remove_uses(&executable->memory_events, executable->has_other_handles ? NULL : handle);
  add_kernel_node(executable, handle, parameters, executable->graph);
}

void replace_copy_node(Executable *executable, CUgraphNode handle, Copy copy) {
  if (executable->has_other_handles) arrfree(executable->copies);
  remove_uses(&executable->memory_events, executable->has_other_handles ? NULL : handle);
  executable->copies_version = 0;
  FOR_EACH(node, executable->copies) {
    if (node->handle != handle) continue;
    node->copy = copy;
    return;
  }
  arrput(executable->copies, ((CopyNode){handle, copy}));
}

void replace_all_nodes(Executable *executable, CUgraph graph) {
  free_nodes(executable);
  executable->has_other_handles = true;
  executable->copies_version = 0;
  read_graph(executable, graph, false);
}

bool adopt_graph(CUgraph graph) {
  for (ptrdiff_t i = 0; graph && i < hmlen(executables); ++i)
    if (executables[i].graph == graph) return executables[i].owns_graph = true;
  return false;
}

static void let_go_of_graph(Executable *executable) {
  CUgraph graph = executable->graph;
  executable->graph = NULL;
  if (executable->owns_graph && !adopt_graph(graph)) driver.cuGraphDestroy(graph);
  executable->owns_graph = false;
}

void keep_entries(Executable *executable) {
  if (!executable->graph) return;
  FOR_EACH(node, executable->kernels) {
    if (!node->kernel->context->is_gone) put_entry(executable->key, node);
    node->can_change = false;
  }
  executable->is_current = false;
  let_go_of_graph(executable);
}

void keep_entries_of(CUgraph graph) {
  for (ptrdiff_t i = 0; i < hmlen(executables); ++i)
    if (!graph || executables[i].graph == graph) keep_entries(&executables[i]);
}

void forget_executable(CUgraphExec handle) {
  Executable *executable = executable_of(handle);
  if (!executable) return;
  free_nodes(executable);
  let_go_of_graph(executable);
  (void)hmdel(executables, handle);
}
