// RUN: %verify
// clang-format off

int unknown();
void change(int *value);
void replace(float **pointer);
#define CHECK(call) do { cudaError_t result = (call); if (result != cudaSuccess) { printf("%d", result); exit(1); } } while (0)
__constant__ float weights[16];

void copies(float *host) {
  float *x, *y, few[4];
  CHECK(cudaMalloc(&x, 100)); // expected-note 3 {{allocated here}}
  CHECK(cudaMalloc(&y, 400));
  CHECK(cudaMemcpy(x, host, 400, cudaMemcpyHostToDevice)); // expected-warning {{write of 400 bytes by cudaMemcpy at offset 0 leaves its block, which has 100 bytes [gpubounds-out-of-bounds]}}
  cudaMemcpy(y, x + 1, 100, cudaMemcpyDeviceToDevice); // expected-warning {{read of 100 bytes by cudaMemcpy at offset 4}}
  cudaMemset(x, 0, 101); // expected-warning {{by cudaMemset}}
  cudaMemcpy(few, y, 20, cudaMemcpyDeviceToHost); // expected-warning {{leaves 'few', which has 16 bytes}}
  cudaMemcpyToSymbol(weights, host, 64, 4, cudaMemcpyHostToDevice); // expected-warning {{leaves 'weights'}}
  cudaMemcpyToSymbol(weights, host, 60, 4, cudaMemcpyHostToDevice);
  cudaMemcpy(x + 1, host, 96, cudaMemcpyHostToDevice);
  cudaMemcpy(x + 100, host, 0, cudaMemcpyHostToDevice);
  cudaMemcpy(x, host, unknown(), cudaMemcpyHostToDevice);
}

void frees(float *host) {
  float *x;
  cudaMalloc(&x, 100); // expected-note 3 {{allocated here}}
  cudaFree(x + 1); // expected-warning {{cudaFree gets a pointer at offset 4 in its block, instead of the start [gpubounds-invalid-free]}}
  cudaFree(x); // expected-note 2 {{freed here}}
  cudaMemcpy(host, x, 4, cudaMemcpyDeviceToHost); // expected-warning {{read of 4 bytes by cudaMemcpy uses a block that was freed}}
  cudaFree(x); // expected-warning {{[gpubounds-double-free]}}
  x = nullptr;
  cudaFree(x);
}

class Buffer {
public:
  explicit Buffer(size_t count) { cudaMalloc(&data_, count * sizeof(float)); } // expected-note {{allocated here}}
  ~Buffer() { cudaFree(data_); } // expected-note {{freed here}}
  float *data() const { return data_; }
private:
  float *data_;
};
void owner() {
  float *x = Buffer(4).data(); // expected-note 2 {{called from here}}
  cudaMemset(x, 0, 4); // expected-warning {{[gpubounds-use-after-free]}}
  Buffer kept(4);
  cudaMemset(kept.data(), 0, 16);
}

void loops(int *flags) {
  float *x, *parts[3];
  cudaMalloc(&x, 400); // expected-note 2 {{allocated here}}
  for (int i = 0; i < 100000; ++i) flags[i] = unknown();
  for (int i = 0; i <= 4; ++i) cudaMemset(x + 25 * i, 0, 100); // expected-warning {{at offset 400}}
  while (unknown()) cudaMemset(x, 0, 404); // expected-warning {{write of 404 bytes}}
  for (int i = 0; i < 3; ++i) cudaMalloc(&parts[i], 8 << i); // expected-note {{allocated here}}
  cudaMemset(parts[1], 0, 32); // expected-warning {{which has 16 bytes}}
  cudaMemset(parts[2], 0, 32);

  for (int i = 0; i < unknown(); ++i) cudaMemset(x + 25 * i, 0, 100);
  for (int i = 0; i <= 4; ++i) if (flags[i]) cudaMemset(x + 25 * i, 0, 100);
  for (int i = 0; i <= 4; ++i) { if (flags[i]) break; cudaMemset(x + 25 * i, 0, 100); }
  for (int size = 400; unknown(); size *= 2) {
    cudaMemset(x, 0, size);
    cudaFree(x);
    cudaMalloc(&x, 2 * size);
  }
}

int shared_size = 8;
static int private_size = 8;
static float *global_block;
void elsewhere();

// Each size is too large until something changes it.
void near_misses(int *somewhere) {
  float *x, *y;
  cudaMalloc(&x, 4);
  int a = 8, b = 8, c = 8, d = 8, e = 8, sizes[2] = {8, 8};
  change(&a);
  cudaMemset(x, 0, a);
  a = 8;
  elsewhere();
  cudaMemset(x, 0, a);
  scanf("%d", &b);
  cudaMemset(x, 0, b);
  if (unknown()) c = 4;
  cudaMemset(x, 0, c);
  *(unknown() ? &d : somewhere) = 4;
  cudaMemset(x, 0, d);
  cudaMemcpy(&e, x, 4, cudaMemcpyDeviceToHost);
  cudaMemset(x, 0, e);
  sizes[unknown()] = 4;
  cudaMemset(x, 0, sizes[1]);
  cudaMemset(x, 0, shared_size);
  shared_size = 8;
  elsewhere();
  cudaMemset(x, 0, shared_size);
  int f = 8;
  if (f <= 4) cudaMemset(x, 0, f);
  cudaMalloc(&y, 4);
  replace(&y);
  cudaMemset(y, 0, 8);
}

namespace std { struct type_info { bool operator==(const type_info &) const; }; }
template <class T> void by_type() {
  T *x;
  cudaMalloc(&x, sizeof(T));
  if (typeid(T) == typeid(double)) cudaMemset(x, 0, sizeof(double));
  if (sizeof(T) == 8) cudaMemset(x, 0, 8);
}
template void by_type<float>();

// The host's compiler takes the other branch.
#ifdef __CUDA_ARCH__
#define SIZE 8
#else
#define SIZE 4
#endif
constexpr int derived_size = SIZE;
void by_architecture() {
  float *x;
  cudaMalloc(&x, 4);
  cudaMemset(x, 0, derived_size);
}

// The GPU's target lacks all of this.
void host_only(long double wide, ...) {
  unsigned low, high;
  asm volatile("rdtsc" : "=a"(low), "=d"(high) : "r"(1));
  static thread_local float *x;
  try {
    if (wide > 1) throw low;
    cudaMalloc(&x, __builtin_ia32_rdtsc());
  } catch (unsigned) {
    cudaFree(x);
  }
}

int main() {
  cudaMalloc(&global_block, 4); // expected-note 2 {{allocated here}}
  printf("allocated\n");
  cudaMemset(global_block, 0, private_size); // expected-warning {{write of 8 bytes}}
  cudaDeviceSynchronize();
  cudaMemset(global_block + 1, 0, 1); // expected-warning {{at offset 4}}
}
