// Checks cudaMemcpy, cudaMemset and their relatives against the blocks. The caller holds the lock.
#pragma once

#include "call.h"
#include "host/blocks/extents.h"

// Reports a fault as the call's own. Returns whether the driver would refuse the copy in an unchecked
// program.
bool check_copy(Call *call, Copy copy);

// What the parameters of any kind of node copy or set, as the runtime or else the driver takes them.
Copy copy_of_node_parameters(const void *parameters, bool is_runtimes);
