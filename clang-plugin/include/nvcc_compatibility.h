// What nvcc gives every CUDA file and Clang does not. The plugin includes this after Clang's own CUDA
// headers.
#if defined(__CLANG_CUDA_RUNTIME_WRAPPER_H__) && !defined(__GPUBOUNDS_NVCC_COMPATIBILITY_H)
#define __GPUBOUNDS_NVCC_COMPATIBILITY_H

// nvcc accepts all these. They stay off for the whole file.
#pragma clang diagnostic ignored "-Wregister"
#pragma clang diagnostic ignored "-Wreturn-mismatch"
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"
#pragma clang diagnostic ignored "-Wmissing-template-arg-list-after-template-kw"
#pragma clang diagnostic ignored "-Wvla-cxx-extension"
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang diagnostic ignored "-Wcuda-compat"

// Clang's has no value, which breaks `#if __CUDACC__`.
#undef __CUDACC__
#define __CUDACC__ 1

#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>

// The plugin and the pass give these marks their meaning.
#undef __managed__
#define __managed__ __attribute__((device, section("gpubounds.managed")))
#undef __shared__
#define __shared__ __attribute__((shared, gpubounds_unconstructed))
#undef __cluster_dims__
#define __cluster_dims__(...) __attribute__((annotate("gpubounds.attribute nvvm.cluster_dim", ##__VA_ARGS__)))
#undef __maxnreg__
#define __maxnreg__(count) __attribute__((annotate("gpubounds.attribute nvvm.maxnreg", count)))
#undef __block_size__
#define __block_size__(...)                                                                                  \
  __attribute__((unavailable(                                                                                \
      "Clang has no __block_size__. Give the block at the launch, and the cluster with __cluster_dims__")))
#undef __nv_pure__
#define __nv_pure__ __attribute__((pure))
#undef __inline_hint__
#define __inline_hint__

#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
#endif
#define __prof_trigger(counter) asm volatile("pmevent %0;" ::"n"(counter))

// Clang declares these and defines them nowhere.
static __device__ __forceinline__ double nan(const char *) { return __builtin_nan(""); }
static __device__ __forceinline__ float nanf(const char *) { return __builtin_nanf(""); }

#if __cplusplus >= 201103L
#include "nvcc_intrinsics.h"
#include "simd_intrinsics.h"

// The host's forms of CUDA's arithmetic. As templates they give way to a program's own.
#define __GPUBOUNDS_HOST template <class = void> __host__ inline
#define __GPUBOUNDS_LIMITS(Result, A, B)                                                                     \
  __GPUBOUNDS_HOST Result min(A __a, B __b) {                                                                \
    return (Result)__b < (Result)__a || __a != __a ? (Result)__b : (Result)__a;                              \
  }                                                                                                          \
  __GPUBOUNDS_HOST Result max(A __a, B __b) {                                                                \
    return (Result)__b > (Result)__a || __a != __a ? (Result)__b : (Result)__a;                              \
  }
#define __GPUBOUNDS_MIXED_LIMITS(Narrow, Wide)                                                               \
  __GPUBOUNDS_LIMITS(Narrow, Narrow, Narrow)                                                                 \
  __GPUBOUNDS_LIMITS(Wide, Narrow, Wide)                                                                     \
  __GPUBOUNDS_LIMITS(Wide, Wide, Narrow)                                                                     \
  __GPUBOUNDS_LIMITS(Wide, Wide, Wide)
#define __GPUBOUNDS_NAMED_LIMITS(prefix, Type)                                                               \
  __GPUBOUNDS_HOST Type prefix##min(Type __a, Type __b) { return min(__a, __b); }                            \
  __GPUBOUNDS_HOST Type prefix##max(Type __a, Type __b) { return max(__a, __b); }
#define __GPUBOUNDS_FORMULA(name, formula)                                                                   \
  __GPUBOUNDS_HOST double name(double __x) { return formula; }                                               \
  __GPUBOUNDS_HOST float name(float __x) { return (float)name((double)__x); }                                \
  __GPUBOUNDS_HOST float name##f(float __x) { return name(__x); }
__GPUBOUNDS_MIXED_LIMITS(int, unsigned)
__GPUBOUNDS_MIXED_LIMITS(long, unsigned long)
__GPUBOUNDS_MIXED_LIMITS(long long, unsigned long long)
__GPUBOUNDS_MIXED_LIMITS(float, double)
__GPUBOUNDS_NAMED_LIMITS(u, unsigned)
__GPUBOUNDS_NAMED_LIMITS(ll, long long)
__GPUBOUNDS_NAMED_LIMITS(ull, unsigned long long)
__GPUBOUNDS_FORMULA(rsqrt, 1 / __builtin_sqrt(__x))
__GPUBOUNDS_FORMULA(rcbrt, 1 / __builtin_cbrt(__x))
__GPUBOUNDS_FORMULA(normcdf, __builtin_erfc(-__x *M_SQRT1_2) / 2)
__GPUBOUNDS_FORMULA(sinpi,
                    __x == __builtin_floor(__x) ? 0 * __x : __builtin_sin(M_PI * __builtin_remainder(__x, 2)))
__GPUBOUNDS_FORMULA(cospi, sinpi(0.5 - __builtin_fabs(__builtin_remainder(__x, 2))))
#undef __GPUBOUNDS_FORMULA
#undef __GPUBOUNDS_NAMED_LIMITS
#undef __GPUBOUNDS_MIXED_LIMITS
#undef __GPUBOUNDS_LIMITS
#undef __GPUBOUNDS_HOST
#endif

#endif
