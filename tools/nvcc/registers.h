// How many registers the separately compiled device functions of a file may take.
#pragma once

#include "command_line.h"

// As a flag of ptxas. A dry run has no PTX, and gets the highest limit.
const char *device_function_limit(const NvccLine *line, const char *ptx_path);

// Whether ptxas had better compile the device runtime once for all kernels of this file.
bool can_share_runtime(const char *ptx_path);
