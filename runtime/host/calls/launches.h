// Follows launches, and sends those of checked code to the form that suits them.
#pragma once

#include "call.h"

// For a launch that a graph will make later. `values->arguments` may be null. The caller holds the lock.
void prepare_node_launch(Call *call, Kernel *kernel, const LaunchValues *values);
