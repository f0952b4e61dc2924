// Thrust and CUB.
#include "workload.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

template <class Algorithm> static void measure_with_scratch(Run &run, Algorithm algorithm) {
  const int n = run.size(100003, 1 << 24);
  Buffer<int> in(indices(n, 100)), out(n);
  size_t bytes = 0;
  OK(algorithm(nullptr, bytes, in.data, out.data, n));
  Buffer<char> scratch(bytes);
  run.measure(out, [&] { OK(algorithm(scratch.data, bytes, in.data, out.data, n)); });
}
WORKLOAD(indexes, cub_reduce) {
  measure_with_scratch(run, [](void *scratch, size_t &bytes, int *in, int *out, int n) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, n);
  });
}
WORKLOAD(indexes, cub_scan) {
  measure_with_scratch(run, [](void *scratch, size_t &bytes, int *in, int *out, int n) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n);
  });
}
WORKLOAD(indexes, cub_sort) {
  measure_with_scratch(run, [](void *scratch, size_t &bytes, int *in, int *out, int n) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, n);
  });
}

struct IsOdd {
  __device__ int operator()(int value) const { return value & 1; }
};
WORKLOAD(indexes, thrust_transform) {
  const int n = run.size(100003, 1 << 24);
  Buffer<int> in(indices(n, 100)), out(n);
  run.measure(out, [&] { thrust::transform(thrust::device, in.data, in.data + n, out.data, IsOdd()); });
}
WORKLOAD(indexes, thrust_copy_if) {
  const int n = run.size(100003, 1 << 24);
  Buffer<int> in(indices(n, 100)), out(n);
  run.measure(out, [&] { thrust::copy_if(thrust::device, in.data, in.data + n, out.data, IsOdd()); });
}
