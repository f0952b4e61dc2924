// Records the launches that the walk meets.
#pragma once

#include "walk.h"

// `kernel<<<...>>>(...)` is a call that configures, and then a call to the kernel.
void configure_launch(Walk *walk, Paths *paths, Value call);
void launch_configured_kernel(Walk *walk, Paths *paths, Value call, Value kernel);

// cudaLaunchKernel and its like. With `has_configuration`, the call starts with a cudaLaunchConfig_t.
void launch_by_address(Walk *walk, Paths *paths, Value call, bool has_configuration);
