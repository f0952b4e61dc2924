// Device memory and assertions for the test programs and the benchmark.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

enum { EXIT_WRONG_RESULT = 2, EXIT_SKIPPED = 77 };

#define REQUIRE(condition)                                                                                   \
  ((condition) ? void()                                                                                      \
               : (std::printf("%s:%d: not true: %s\n", __FILE__, __LINE__, #condition),                      \
                  std::exit(EXIT_WRONG_RESULT)))
#define OK(call) REQUIRE((call) == 0)

template <class T> class Buffer {
public:
  explicit Buffer(size_t count) : count(count) {
    OK(cudaMalloc(&data, count * sizeof(T)));
    OK(cudaMemset(data, 0, count * sizeof(T)));
  }
  explicit Buffer(const std::vector<T> &values) : Buffer(values.size()) {
    OK(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit Buffer(std::initializer_list<T> values) : Buffer(std::vector<T>(values)) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }
  operator T *() const { return data; }

  std::vector<T> read() const {
    std::vector<T> values(count);
    OK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  T *data = nullptr;
  size_t count;
};
