// For scenarios with instructions that older GPUs lack.
#pragma once

#include "buffer.h"

#define SHARED(pointer) unsigned(__cvta_generic_to_shared(pointer))
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define HOPPER(...)
#endif

inline void require_hopper() {
  int major = 0;
  OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9) exit(EXIT_SKIPPED);
}
