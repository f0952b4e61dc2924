// Uses textures and surfaces in roundabout ways.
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
#ifdef WRONG
namespace unclosed {
#endif
