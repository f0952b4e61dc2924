// Built without the plugin.
#include <cuda_runtime.h>

int *allocate_unchecked(size_t count) {
  int *p = nullptr;
  cudaMalloc(&p, count * sizeof(int));
  return p;
}

void free_unchecked(int *p) { cudaFree(p); }
void clear_unchecked(int *p, size_t count) { cudaMemset(p, 0, count * sizeof(int)); }
void choose_device_unchecked(int device) { cudaSetDevice(device); }

void launch_unchecked(const void *kernel, int *p, long first) {
  void *arguments[] = {&p, &first};
  cudaLaunchKernel(kernel, 1, 1, arguments);
}
