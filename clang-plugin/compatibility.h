// Lets Clang accept code that was written for nvcc: adds include/nvcc_compatibility.h, and what no header can
// do.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

// Whether the command line names that header, as those of gpubounds-nvcc and gpubounds check do.
bool stands_in_for_nvcc(const clang::CompilerInstance &instance);
