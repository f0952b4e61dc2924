__device__ int shared_count;
