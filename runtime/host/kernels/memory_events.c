#include "memory_events.h"

#include "common/array.h"
#include "host/blocks/graph_memory.h"

typedef struct {
  CUgraphNode key;
  CUgraphNode *successors;
  size_t awaited; // Its predecessors that are yet to be placed.
} Vertex;

static CUgraphNodeType type_of(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  driver.cuGraphNodeGetType(node, &type);
  return type;
}

static void add_edges(Vertex *vertices, CUgraph graph) {
  size_t count = 0;
  CUgraphNode *from = NULL;
  CUgraphNode *to = NULL;
  CUgraphEdgeData *data = NULL;
  if (driver.cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &count) || !count) return;
  if (driver.cuGraphGetEdges_v2(graph, arraddnptr(from, count), arraddnptr(to, count),
                                arraddnptr(data, count), &count))
    count = 0;
  for (size_t i = 0; i < count; ++i) {
    Vertex *source = hmgetp(vertices, from[i]);
    arrput(source->successors, to[i]);
    ++hmgetp(vertices, to[i])->awaited;
  }
  arrfree(from);
  arrfree(to);
  arrfree(data);
}

static void make_ready(CUgraphNode **ready, CUgraphNode node) {
  CUgraphNode **stack = &ready[type_of(node) == CU_GRAPH_NODE_TYPE_MEM_FREE];
  arrput(*stack, node);
}

void sort_nodes(CUgraph graph, CUgraphNode *nodes, size_t count) {
  Vertex *vertices = NULL;
  CUgraphNode *ready[2] = {0}; // The second holds frees.
  for (size_t i = 0; i < count; ++i) hmputs(vertices, (Vertex){.key = nodes[i]});
  add_edges(vertices, graph);
  for (size_t i = count; i--;)
    if (!vertices[i].awaited) make_ready(ready, vertices[i].key);
  while (arrlen(ready[0]) || arrlen(ready[1])) {
    *nodes = arrlen(ready[1]) ? arrpop(ready[1]) : arrpop(ready[0]);
    CUgraphNode *successors = hmgetp(vertices, *nodes)->successors;
    FOR_EACH(next, successors)
      if (!--hmgetp(vertices, *next)->awaited) make_ready(ready, *next);
    ++nodes;
  }
  for (size_t i = 0; i < count; ++i) arrfree(vertices[i].successors);
  hmfree(vertices);
  arrfree(ready[0]);
  arrfree(ready[1]);
}

// A kernel that polls may be told by a graph itself when to use its memory.
void add_kernel_uses(MemoryEvent **events, const Kernel *kernel, CUgraphNode node) {
  const Twin *twin = &kernel->twin;
  for (uint32_t i = 0; twin->plan && !(twin->plan->flags & PLAN_POLLS) && i < twin->plan->root_count; ++i) {
    const PlanRoot *root = &plan_roots(twin->plan)[i];
    uint64_t address = first_used_address(&twin->proof, root);
    if (root_is_used(&twin->proof, root) && is_graph_memory(address))
      arrput(*events, ((MemoryEvent){MEMORY_USED,
                                     node,
                                     {address, root->first_access.width},
                                     &root->first_access,
                                     root->first_access.flags}));
  }
}

static void add_extent(MemoryEvent **events, Extent extent, uint32_t flags, CUgraphNode node) {
  AddressRange range = {extent.pointer + extent.offset, extent.size};
  if (range.size && is_graph_memory(range.start))
    arrput(*events, ((MemoryEvent){MEMORY_USED, node, range, NULL, flags}));
}

void add_copy_uses(MemoryEvent **events, Copy copy, CUgraphNode node) {
  add_extent(events, copy.source, 0, node);
  add_extent(events, copy.target, SITE_WRITES, node);
}

void add_allocation_or_free(MemoryEvent **events, CUgraphNode node) {
  CUDA_MEM_ALLOC_NODE_PARAMS allocation = {0};
  CUdeviceptr freed = 0;
  if (type_of(node) == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    if (!driver.cuGraphMemFreeNodeGetParams(node, &freed))
      arrput(*events, ((MemoryEvent){.kind = MEMORY_FREED, .range = {.start = freed}}));
  } else if (!driver.cuGraphMemAllocNodeGetParams(node, &allocation) && allocation.bytesize) {
    arrput(*events,
           ((MemoryEvent){.kind = MEMORY_ALLOCATED, .range = {allocation.dptr, allocation.bytesize}}));
  }
}

void remove_uses(MemoryEvent **events, CUgraphNode node) {
  size_t kept = 0;
  FOR_EACH(event, *events)
    if (event->kind != MEMORY_USED || (node && event->node != node)) (*events)[kept++] = *event;
  if (*events) arrsetlen(*events, kept);
}

bool play_memory_event(const MemoryEvent *event, Error *error) {
  if (event->kind == MEMORY_ALLOCATED) allocate_graph_memory(event->range);
  if (event->kind == MEMORY_FREED) free_graph_memory(event->range.start);
  if (event->kind != MEMORY_USED || !is_freed_graph_memory(event->range.start, error)) return false;
  error->size = event->range.size;
  error->flags = event->flags;
  return true;
}
