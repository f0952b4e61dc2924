// Records each kernel launch that the propagation meets, with the shape and arguments that are constant
// there. A kernel may write the host's memory, so its pointer arguments escape.
#pragma once

#include "state.h"

// `kernel<<<...>>>(...)` is a call that configures, and then a call to the kernel.
void configure_launch(HostAnalysis *host, State *state, Value call);
void launch_configured_kernel(HostAnalysis *host, State *state, Value call, Value kernel);

// cudaLaunchKernel and its like. With `has_configuration`, the call starts with a cudaLaunchConfig_t.
void launch_by_address(HostAnalysis *host, State *state, Value call, bool has_configuration);
