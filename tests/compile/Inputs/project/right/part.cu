__device__ int shared_count;
static __device__ int last_step;
__global__ void count(int step) { shared_count += last_step = step; }

void set_last_step(int step) { cudaMemcpyToSymbol(last_step, &step, sizeof step); }
