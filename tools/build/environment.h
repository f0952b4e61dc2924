// How `gpubounds build` reaches the processes of a build.
#pragma once

// The path of gpubounds-nvcc. While this is set, an nvcc that starts turns into that.
#define STAND_IN_VARIABLE "GPUBOUNDS_STAND_IN"
// The path of Clang's OpenMP library, which links then take in place of GCC's.
#define OPENMP_VARIABLE "GPUBOUNDS_OPENMP"
// More flags for each gpubounds-nvcc.
#define FLAGS_VARIABLE "GPUBOUNDS_NVCC_FLAGS"

// After gpubounds-nvcc's own flags, this says that a whole command for nvcc follows.
#define INSTEAD_OF "--instead-of"
