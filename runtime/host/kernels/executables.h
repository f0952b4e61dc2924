// Executable graphs. Graphs always hold the checked entries. In an executable the runtime puts the twins in
// their place, and takes them out again before a replay for which a proof no longer holds. The caller holds
// the lock.
#pragma once

#include "host/blocks/extents.h"
#include "launch.h"
#include "memory_events.h"
#include "nodes.h"

typedef struct {
  CUgraphNode handle;
  Copy copy;
} CopyNode;

typedef struct {
  CUgraphExec key;
  CUgraph graph; // Updating a node needs it, so the program's cudaGraphDestroy is put off.
  bool owns_graph;
  KernelNode *kernels;
  CopyNode *copies;
  MemoryEvent *memory_events;
  bool has_other_handles; // It was updated from another graph, whose nodes these are.
  bool is_opaque;         // It may have nodes that the runtime cannot list.
  bool meets_others;      // It has nodes through which it can wait for other work, or be waited for.

  // What follows from the nodes and the blocks:
  bool is_current;
  uint64_t blocks_version, table_moves;
  uint64_t copies_version; // Of the blocks, when the copies were last checked.
  Launch *launches;        // One for each context, without a stream.
} Executable;

// Null if the runtime has not seen it made.
Executable *executable_of(CUgraphExec handle);

// Call these around an instantiation. If that has failed, the handle is null.
Executable begin_instantiation(CUgraph graph, bool is_launched_by_device);
void end_instantiation(Executable executable, CUgraphExec handle);

// Brings the forms and the launches up to date.
void prepare_replay(Executable *executable);

// Call these when the program has changed one node, or all from another graph.
void replace_kernel_node(Executable *executable, CUgraphNode handle,
                         const CUDA_KERNEL_NODE_PARAMS *parameters);
void replace_copy_node(Executable *executable, CUgraphNode handle, Copy copy);
void replace_all_nodes(Executable *executable, CUgraph graph);

// Puts the entries back for good: in one executable, or in those of a graph, or with null in all.
void keep_entries(Executable *executable);
void keep_entries_of(CUgraph graph);

void forget_executable(CUgraphExec handle);

// Takes the graph over if an executable needs it, and returns whether it did.
bool adopt_graph(CUgraph graph);
