// `program [--once] [NAME]` prints, for each workload and size: name, size, group, seconds a run, checksum.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "buffer.h"

struct Run {
  bool is_large;
  bool is_once;
  double seconds = 0;
  uint64_t checksum = 0;

  int size(int small, int large) const { return is_large ? large : small; }

  // The checksum is of `result` after one run. The time is the best of several batches after that.
  template <class T> void measure(const Buffer<T> &result, const std::function<void()> &work) {
    work();
    for (const T &value : result.read())
      for (size_t byte = 0; byte < sizeof value; byte += 4) {
        uint32_t word = 0;
        std::memcpy(&word, reinterpret_cast<const char *>(&value) + byte, 4);
        checksum = checksum * 1000003 + word;
      }
    seconds = batch(1, work);
    if (is_once) return;
    const int runs = std::clamp(int(0.002 / seconds), 1, 1000);
    std::vector<double> times(seconds > 0.02 ? 3 : 25);
    for (double &time : times) time = batch(runs, work);
    seconds = *std::min_element(times.begin(), times.end());
  }

private:
  static double batch(int runs, const std::function<void()> &work) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < runs; ++i) work();
    OK(cudaDeviceSynchronize());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;
  }
};

struct Workload {
  const char *name, *group;
  void (*body)(Run &run);
};

inline std::vector<Workload> &workloads() {
  static std::vector<Workload> all;
  return all;
}

// The groups: `indexes` only indexes its arguments, `pointers` follows pointers read from memory,
// and `host` spends its time in CUDA calls.
#define WORKLOAD(group, name)                                                                                \
  static void run_##name(Run &);                                                                             \
  static const bool name##_is_listed = (workloads().push_back({#name, #group, run_##name}), true);           \
  static void run_##name(Run &run)

template <class T, class Make> std::vector<T> generate(size_t count, Make make) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = make(i);
  return values;
}

inline uint32_t scatter_bits(uint64_t i) {
  return ((i + 1) * 0x9e3779b97f4a7c15 ^ i >> 7) * 0xff51afd7ed558ccd >> 33;
}
// Small whole numbers, whose sums are exact in any order.
template <class T = float> std::vector<T> samples(size_t count) {
  return generate<T>(count, [](size_t i) { return T(scatter_bits(i) % 7); });
}
inline std::vector<int> indices(size_t count, int limit) {
  return generate<int>(count, [=](size_t i) { return int(scatter_bits(i) % limit); });
}
inline int blocks_for(long n, int threads = 256) { return int((n + threads - 1) / threads); }

#define THREAD_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

int main(int argc, char **argv) { // NOLINT(misc-definitions-in-headers)
  const bool is_once = argc > 1 && !std::strcmp(argv[1], "--once");
  const char *only = argv[1 + is_once];
  for (const Workload &workload : workloads())
    for (const bool is_large : {false, true}) {
      if (only && std::strcmp(only, workload.name) != 0) continue;
      Run run = {is_large, is_once};
      workload.body(run);
      std::printf("%s %s %s %g %lx\n", workload.name, is_large ? "large" : "small", workload.group,
                  run.seconds, run.checksum);
    }
}
