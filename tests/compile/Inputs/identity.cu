// Asks for the compiler as CUTLASS does.
#if defined(__clang__) && defined(__CUDA__)
#define GRID_CONSTANT
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define GRID_CONSTANT __grid_constant__
// clang-format off
#define UNROLL #pragma unroll // A comment is no part of the pragma.
#define NO_UNROLL \
  #pragma unroll 1
// clang-format on
#endif

#include <cuda.h>
#include <thrust/complex.h>

extern "C" __global__ void prefetch(GRID_CONSTANT const CUtensorMap map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

extern "C" __global__ void unrolled() {
  UNROLL
  for (int i = 0; i < 1000; ++i) asm volatile("nanosleep.u32 %0;" ::"r"(i));
}

extern "C" __global__ void rolled() {
  NO_UNROLL
  for (int i = 0; i < 2; ++i) asm volatile("nanosleep.u32 %0;" ::"r"(i));
}

extern "C" __global__ void root(thrust::complex<float> *value) { *value = thrust::sqrt(*value); }
