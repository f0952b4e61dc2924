#include <cooperative_groups.h>

// Both the kernel and this function call the code that records faults.
__device__ int exported(const int *values, int index) { return values[index]; }

#ifdef BOUNDS
__global__ void BOUNDS kernel(int *values) { values[*values] = 1; }
#else
__global__ void kernel(int *values) {
  values[*values] = 1;
  cooperative_groups::this_grid().sync();
}
#endif
