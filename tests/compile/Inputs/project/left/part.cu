extern __device__ int shared_count;
__global__ void count() { ++shared_count; }

extern "C" void launch() { count<<<1, 1>>>(); }
