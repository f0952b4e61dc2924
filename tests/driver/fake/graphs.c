// Graphs, whose nodes run in the order in which they were captured. An executable graph is a clone.
#include "fake.h"

struct CUgraphNode_st {
  Operation operation;
  CUgraph graph;
  CUgraphNode original; // Of which it is a clone.
};

struct CUgraph_st {
  CUgraphNode *nodes;
  bool is_destroyed;
};

CUgraph new_graph(void) { return keep(sizeof(struct CUgraph_st)); }

void add_node(CUgraph graph, Operation operation) {
  CUgraphNode node = keep(sizeof *node);
  *node = (struct CUgraphNode_st){.operation = operation, .graph = graph};
  arrput(graph->nodes, node);
}

static CUgraph live(void *handle) {
  CUgraph graph = handle;
  require(graph, CUDA_ERROR_INVALID_VALUE);
  if (graph->is_destroyed) fail_test("uses a graph that is destroyed");
  return graph;
}

static void *clone_of(CUgraph graph) {
  CUgraph clone = new_graph();
  FOR_EACH(node, live(graph)->nodes) {
    add_node(clone, (*node)->operation);
    arrlast(clone->nodes)->original = *node;
  }
  return clone;
}

static CUgraphNode find_in_clone(void *clone, CUgraphNode original) {
  live(original->graph);
  FOR_EACH(node, live(clone)->nodes)
    if ((*node)->original == original) return *node;
  require(false, CUDA_ERROR_INVALID_VALUE);
  return NULL;
}

static Operation *operation_of(CUgraphNode node, unsigned kind) {
  require(live(node->graph) && node->operation.kind == kind, CUDA_ERROR_INVALID_VALUE);
  return &node->operation;
}

API(cuGraphClone) { *p->phGraphClone = clone_of(p->originalGraph); }
API(cuGraphNodeFindInClone) { *p->phNode = find_in_clone(p->hClonedGraph, p->hOriginalNode); }
API(cuGraphDestroy) { live(p->hGraph)->is_destroyed = true; }
API(cuGraphInstantiateWithFlags) { *p->phGraphExec = clone_of(p->hGraph); }
API(cuGraphExecDestroy) { live(p->hGraphExec)->is_destroyed = true; }
API(cuGraphLaunch) {
  FOR_EACH(node, live(p->hGraph)->nodes) submit(stream_of(p->hStream), (*node)->operation);
}

API(cuGraphGetNodes) {
  size_t count = arrlenu(live(p->hGraph)->nodes);
  for (size_t i = 0; p->nodes && i < *p->numNodes; ++i) p->nodes[i] = i < count ? p->hGraph->nodes[i] : NULL;
  if (!p->nodes || count < *p->numNodes) *p->numNodes = count;
}
API(cuGraphNodeGetType) {
  static const CUgraphNodeType types[] = {[DO_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
                                          [DO_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
                                          [DO_SET] = CU_GRAPH_NODE_TYPE_MEMSET};
  live(p->hNode->graph);
  *p->type = types[p->hNode->operation.kind];
}

API(cuGraphKernelNodeGetAttribute) { *p->value_out = (CUkernelNodeAttrValue){0}; }
API(cuGraphKernelNodeGetParams_v2) { *p->nodeParams = operation_of(p->hNode, DO_KERNEL)->kernel; }
API(cuGraphKernelNodeSetParams_v2) { *operation_of(p->hNode, DO_KERNEL) = kernel_operation(*p->nodeParams); }
API(cuGraphExecKernelNodeSetParams_v2) {
  *operation_of(find_in_clone(p->hGraphExec, p->hNode), DO_KERNEL) = kernel_operation(*p->nodeParams);
}
API(cuGraphMemcpyNodeGetParams) {
  const Operation *copy = operation_of(p->hNode, DO_COPY);
  *p->nodeParams = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                   .srcDevice = copy->from,
                                   .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                   .dstDevice = copy->to,
                                   .WidthInBytes = copy->size,
                                   .Height = 1,
                                   .Depth = 1};
}
API(cuGraphMemsetNodeGetParams) {
  const Operation *set = operation_of(p->hNode, DO_SET);
  *p->nodeParams =
      (CUDA_MEMSET_NODE_PARAMS){set->to, 0, set->value, set->element, set->size / set->element, 1};
}
// No node is of these kinds.
API(cuGraphMemAllocNodeGetParams) { require(false, CUDA_ERROR_INVALID_VALUE); }
API(cuGraphChildGraphNodeGetGraph) { require(false, CUDA_ERROR_INVALID_VALUE); }
