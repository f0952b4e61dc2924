// Code that is built as by nvcc gets nvcc's macros, since it often has no other way to ask for its GPU code.
#ifndef __NVCC__
#include "nvcc_compatibility.h"

// NVIDIA's own libraries know Clang, and must settle on it before they can see the macros.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif
#if __has_include(<nv/target>)
#include <nv/target>
#endif

// Programs tell Clang's CUDA by this, and then go without features: CUTLASS drops __grid_constant__ and all
// of Blackwell. __clang__ stays, as under nvcc with Clang for the host, since the C++ library needs it.
#ifndef GPUBOUNDS_SHOW_CLANG
#undef __CUDA__
#endif
#define __NVCC__ 1
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
// Defined any earlier, this would bring in <new> before Clang has declared the device's malloc.
#ifdef __GPUBOUNDS_EXTENDED_LAMBDA
#define __CUDACC_EXTENDED_LAMBDA__ 1
#include <functional>
#endif
// nvcc's host compiler also preprocesses the device code. Any earlier, this would change Clang's fdividef.
#ifdef __GPUBOUNDS_HOST_FAST_MATH
#define __FAST_MATH__ 1
#undef __FINITE_MATH_ONLY__
#define __FINITE_MATH_ONLY__ 1
#endif
// This asks the pass for nvcc's names of kernels.
static const char __gpubounds_as_nvcc asm("__gpubounds_as_nvcc") __attribute__((used)) = 0;
// Clang's lambdas are ordinary ones on both sides.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
#endif
