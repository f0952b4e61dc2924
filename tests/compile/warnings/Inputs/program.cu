#include <cstdio>
#include <cuda_runtime.h>
#include <gpubounds.h>
#include <vector>

struct Row {
  int keys[4];
  int count;
};

__global__ void scale(float *x, Row *row, int n) {
  int i = min(blockIdx.x * blockDim.x + threadIdx.x, n);
  x[i] = *(float *)((char *)row->keys + 4);
}

int main() {
  std::vector<float> values(1000);
  float *x = nullptr;
  cudaMalloc(&x, values.size() * sizeof(float));
  gpubounds_slice_allocated(x, 4);
  cudaLaunchConfig_t configuration = {};
  configuration.gridDim = 4;
  configuration.blockDim = 256;
  cudaLaunchKernelEx(&configuration, scale, x, nullptr, 1000); // gpubounds-ignore(null-pointer, misaligned)
  std::printf("%g\n", values[0]);
}
