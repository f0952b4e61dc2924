#include <cstdio>

__device__ int pair[2];
__global__ void overrun() { pair[1 + sizeof(char)] = 1; }

int main() {
  int count = 0;
  cudaGetDeviceCount(&count);
  std::puts("the program ran");
}
