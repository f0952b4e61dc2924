// Runs a checked module that lies beside the program, through the driver.
#pragma once

#include "buffer.h"

#include <cuda.h>

inline void run_module(const char *file, int *p, int i) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  void *arguments[] = {&p, &i};
  OK(cuModuleLoad(&module, file));
  OK(cuModuleGetFunction(&function, module, "step"));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuCtxSynchronize());
  OK(cuModuleUnload(module));
}
