#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 12
#if __CUDACC__
__managed__ float total;
#endif

__global__ void __cluster_dims__(2) roots(const float *numbers) {
  unsigned lane = 0;
  asm("add.u32 %0, %1, %2; mov.u32 %0, %laneid;" : "=r"(lane) : "r"(1) "r"(2));
  total = sqrtf(numbers[lane]) + numbers[threadIdx.x];
}

#define EACH(i) for (int i = 0; i < 100; ++i)
extern "C" __global__ void loose(float *x) {
  __device__ __shared__ float first;
#pragma unroll
  first = __tanhf(x[__isGridConstant(x)]);
#pragma unroll
#pragma unroll 1
  EACH(i) x[i] = first;
}

#ifdef __CUDACC_RDC__
__global__ void elsewhere();
__global__ void parent() { elsewhere<<<1, 1>>>(); }
#endif
#endif
