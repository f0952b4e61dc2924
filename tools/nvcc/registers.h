// How many registers the separately compiled device functions of a file may take.
#pragma once

#include "command_line.h"

// As a flag of ptxas. A dry run has no PTX, and gets the highest limit.
const char *device_function_limit(const NvccLine *line, const char *ptx_path);

// The flags with which ptxas compiles the device runtime once for all kernels of a whole program, if that is wise.
Words flags_to_share_runtime(const NvccLine *line, const char *ptx_path);
