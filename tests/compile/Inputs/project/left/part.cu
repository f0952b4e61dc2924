extern __device__ int shared_count;
__global__ void count(int step);

extern "C" void launch() { count<<<1, 1>>>(1); }
__global__ void clear() { shared_count = 0; }
