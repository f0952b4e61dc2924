// Thrust, CUB and libcu++ are checked like the user's own code.
#include "scenario.h"

#include <cub/device/device_reduce.cuh>
#include <cuda/atomic>
#include <cuda/std/span>
#include <thrust/device_vector.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

SCENARIO(thrust_algorithms) {
  for (int n : {1, 1000, 1000003}) {
    thrust::device_vector<int> values(n);
    thrust::sequence(values.rbegin(), values.rend());
    thrust::sort(values.begin(), values.end());
    REQUIRE(values.back() == n - 1);
    thrust::fill(values.begin(), values.end(), 1);
    thrust::inclusive_scan(values.begin(), values.end(), values.begin());
    REQUIRE(values.back() == n);
  }
}

// Thread 0 must not run ahead of its warp, though the look-back loops can end a faulty kernel's threads.
SCENARIO(scan_of_pairs_by_key) {
  const int n = 20011;
  thrust::device_vector<unsigned> keys(n, 0), ids(n), best_ids(n);
  thrust::device_vector<float> weights(n, 1), best_weights(n);
  thrust::sequence(ids.rbegin(), ids.rend());
  thrust::inclusive_scan_by_key(keys.data(), keys.data() + n, thrust::make_zip_iterator(weights.data(), ids.data()),
                                thrust::make_zip_iterator(best_weights.data(), best_ids.data()),
                                thrust::greater_equal<unsigned>(), thrust::minimum<thrust::tuple<float, unsigned>>());
  REQUIRE(best_ids == ids);
}

__global__ void mark_wrapped(thrust::device_ptr<int> p, long i) { p[i] = 1; } // BUG: out-of-bounds
SCENARIO(wrapped_pointer_into_neighbour) {
  Buffer<int> first(128), second(128);
  mark_wrapped<<<1, 1>>>(thrust::device_ptr<int>(first.data), fixed ? 0 : second.data - first.data + 5);
  REQUIRE(second.read()[5] == 0);
}

SCENARIO(cub_reads_too_many) {
  Buffer<int> in(std::vector<int>(100000, 1)), out(1);
  const int n = 100001 - fixed;
  size_t bytes = 0;
  OK(cub::DeviceReduce::Sum(nullptr, bytes, in.data, out.data, n));
  Buffer<char> scratch(bytes);
  OK(cub::DeviceReduce::Sum(scratch.data, bytes, in.data, out.data, n)); // BUG: out-of-bounds
  REQUIRE(out.read()[0] == 100000);
}

__global__ void count_into(cuda::std::span<int> bins, int i) {
  cuda::atomic_ref<int, cuda::thread_scope_device>(bins.data()[i]).fetch_add(1); // BUG: out-of-bounds
}
SCENARIO(standard_atomics) {
  Buffer<int> bins(4);
  count_into<<<1, 8>>>({bins.data, 4}, 4 - fixed);
  REQUIRE(bins.read()[3] == 8 * fixed);
}
