extern __device__ int shared_count;
__global__ void clear() { shared_count = 0; }
__global__ void count(int step);

extern "C" void launch() {
  clear<<<1, 1>>>();
  count<<<1, 1>>>(1);
}
