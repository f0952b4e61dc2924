// As much of CUDA as the tests of device code need.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#include <__clang_cuda_builtin_vars.h>

struct alignas(16) float4 {
  float x, y, z, w;
};
