// The kernel nodes of an executable graph, and which form each of them runs. The caller holds the lock.
#pragma once

#include "kernels.h"

typedef struct {
  CUgraphNode handle;
  Kernel *kernel;
  bool can_change;                    // A twin may take the entry's place.
  CUDA_KERNEL_NODE_PARAMS parameters; // If so, with its own copy of the arguments.
  uint64_t *extra;                    // An array: the parameters that the twin has, if it is in place.
  Twin *twin;                         // Null for the entry.
} KernelNode;

LaunchValues values_of_node(const CUDA_KERNEL_NODE_PARAMS *parameters);
bool read_kernel_node(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *parameters);

// Its kernel is null if CUDA does not know that.
KernelNode node_create(CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS *parameters, bool can_change);
void node_destroy(KernelNode *node);

// With a null executable, these change the graph's own node. The first returns whether the choice stands
// until the blocks change.
bool put_best_form(CUgraphExec executable, KernelNode *node);
void put_entry(CUgraphExec executable, KernelNode *node);

// The program has pointers into the graph's own node, which changing that would leave dangling.
void note_node_exposed(CUgraphNode handle);
