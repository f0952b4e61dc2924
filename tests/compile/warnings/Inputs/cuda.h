// As much of the CUDA runtime as the tests of host code need.
#pragma clang system_header
#include "../../Inputs/cuda.h"

#define __host__ __attribute__((host))
#define __constant__ __attribute__((constant))
typedef __SIZE_TYPE__ size_t;
typedef struct CUstream_st *cudaStream_t;
typedef enum cudaError { cudaSuccess } cudaError_t;
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

extern "C" {
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream);
cudaError_t cudaMalloc(void **pointer, size_t size);
cudaError_t cudaFree(void *pointer);
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind);
cudaError_t cudaMemset(void *to, int value, size_t size);
cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();
void *malloc(size_t size);
[[noreturn]] void exit(int status);
int printf(const char *format, ...);
int scanf(const char *format, ...);
double ceil(double value);
__device__ void *malloc(size_t size);
__device__ void free(void *pointer);
__device__ void __assertfail(const char *message, const char *file, unsigned line, const char *function,
                             size_t size);
}

template <class T> static inline cudaError_t cudaMalloc(T **pointer, size_t size) {
  return cudaMalloc((void **)pointer, size);
}
