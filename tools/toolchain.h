// Finds the tools that a checked compile needs.
#pragma once

#include "support/words.h"

typedef struct {
  const char *root; // As Clang's --cuda-path wants it.
  const char *nvcc;
  const char *programs; // The folder of ptxas and fatbinary.
  unsigned major, minor;
} Toolkit;

typedef struct {
  const char *clang, *plugin;
  Toolkit toolkit;
} Toolchain;

// A file of this installation, such as "lib/gpubounds.so".
const char *installed_file(const char *path);
// These return what is wrong and what to do about it, or null.
const char *find_clang(const char **clang);
// `nvcc` is the one that a build would have run, or null.
const char *find_toolkit(const char *nvcc, Toolkit *toolkit);
// Finds all, or ends the command with a message.
Toolchain find_toolchain(const char *nvcc);

// Clang with the plugin and the toolkit, ready for the flags of a CUDA compile.
Words clang_command(const Toolchain *toolchain);
// Clang's OpenMP library, or null if it is not installed.
const char *openmp_library(const Toolchain *toolchain);

typedef struct {
  int driver_version; // As in 13000. Zero without a driver.
  Words names;
  Words architectures; // One for each name, such as "sm_90".
} Gpus;

Gpus find_gpus(void);
