// Kernels that hand their memory to a function of another file.
#include "workload.h"

__device__ double series(double x, const double *terms, int count);

static __device__ double approximate(double x) {
  static const double terms[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};
  return series(x, terms, 12);
}
__global__ void apply_table(double *out, int n) {
  const int i = THREAD_INDEX;
  if (i < n) out[i] = approximate(i % 4);
}
WORKLOAD(pointers, table_across_files) {
  const int n = run.size(20000, 1 << 23);
  Buffer<double> out(n);
  run.measure(out, [&] { apply_table<<<blocks_for(n), 256>>>(out, n); });
}

__global__ void apply_rows(double *out, const double *terms, int n, int count) {
  const int i = THREAD_INDEX;
  if (i < n) out[i] = series(i % 4, terms + blockIdx.x * count, count);
}
WORKLOAD(pointers, block_across_files) {
  const int n = run.size(20000, 1 << 23), count = 12;
  Buffer<double> terms(samples<double>(blocks_for(n) * count)), out(n);
  run.measure(out, [&] { apply_rows<<<blocks_for(n), 256>>>(out, terms, n, count); });
}
