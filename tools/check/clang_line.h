// Turns the flags of a build that uses Clang into those of a check.
#pragma once

#include "toolchain.h"

// Whether some flag is one that nvcc would not get.
bool has_clang_flag(Words flags);
bool is_cuda_for_clang(Words flags, const char *source);

// Clang for the side that `side_flag` names and the newest architecture, with no flag that writes a file. Add
// a source.
Words command_for_clang(const Toolchain *toolchain, Words flags, const char *side_flag);
