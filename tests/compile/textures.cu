// Clang's texture header is read only by the device's side of a file that needs it.
// DEFINE: %{checked} = %cuda --cuda-gpu-arch=sm_90 -fplugin=%plugin -O2 -Werror -S %s
// RUN: %{checked} --cuda-device-only -DUNUSED -MD -MF - -o /dev/null | FileCheck %s --check-prefix=UNREAD
// RUN: %{checked} --cuda-host-only -MD -MF - -o /dev/null | FileCheck %s --check-prefix=UNREAD
// RUN: gpubounds-nvcc -arch=sm_90 --gpubounds-option=warnings-only -DUNUSED -c %s -o %t.o -MD -MF - \
// RUN:   | FileCheck %s --check-prefix=UNREAD
// UNREAD: texture_declarations.h
// UNREAD-NOT: texture_definitions.h

// RUN: %{checked} --cuda-device-only -o - | FileCheck %s
// RUN: %{checked} --cuda-device-only -std=c++11 -O0 -g -o - | FileCheck %s
// RUN: %{checked} --cuda-device-only -fplugin-arg-gpubounds-warnings-only -o - | FileCheck %s
// RUN: gpubounds-nvcc -arch=sm_90 --gpubounds-option=warnings-only -ptx %s -o - | FileCheck %s
// RUN: gpubounds-nvcc -arch=sm_90 -E %s | FileCheck %s
// CHECK-DAG: tex.2d.v4
// CHECK-DAG: tex.1d.v4
// CHECK-DAG: sust.b

// Stacks show no frame of the stand-in.
// RUN: %{checked} --cuda-device-only -gline-tables-only -o - | not grep texture_de

// RUN: not %{checked} --cuda-device-only -DWRONG -o /dev/null 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: error: no matching function for call to 'tex2D'

#define PASTE(first, second) first##second

#ifndef UNUSED
template <class T> __device__ T sample(cudaTextureObject_t texture) {
  return [=] { return PASTE(tex, 2D)<T>(texture, 1, 2); }();
}

template <class T> __global__ void copy(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  surf2Dwrite(sample<T>(texture), surface, 0, 0);
}
template __global__ void copy<float4>(cudaTextureObject_t, cudaSurfaceObject_t);

__global__ void fetch(int *out, cudaTextureObject_t texture) {
  __nv_tex_surf_handler("__itex1Dfetch", out, texture, 3);
}
#endif

#ifdef WRONG
__global__ void wrong(cudaTextureObject_t texture) { tex2D((double *)nullptr, texture, 1, 2); }
#endif

// None of this reaches the header.
namespace own {
struct float4 {};
} // namespace own
using namespace own;
#define x 1
#define type 2
#undef __device__
