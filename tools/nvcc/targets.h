// The GPU architectures that an nvcc command line asks for.
#pragma once

#include "command_line.h"
#include "toolchain.h"

// One compile of the device code. Architectures are written as in "90", "90a" or "100f".
typedef struct {
  const char *architecture;
  Words machines; // The architectures to assemble it for.
  bool keeps_ptx;
} Target;

// Oldest first. --gpubounds-arch overrides the rest. Without either, they are this machine's GPUs, or else
// nvcc's default. Sets `problem` if it returns none.
Target *read_targets(const NvccLine *line, const Toolkit *toolkit, const char **problem);
// Such code runs on all GPUs of a family, as that for sm_100f does on sm_103.
bool is_for_family(const Target *target);
bool is_architecture_option(const Argument *argument);
// Adds the targets to a command for nvcc.
void add_targets(Words *command, Target *targets);
