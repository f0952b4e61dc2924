// RUN: %verify
// clang-format off

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
int unknown();

__global__ void unguarded(float *x) { x[INDEX] = 2; } // expected-warning {{write of 4 bytes at offset 4000 leaves its block, which has 4000 bytes, by thread (232,0,0) in block (3,0,0) [gpubounds-out-of-bounds]}}
void missing_guard() {
  int n = 1000;
  float *x;
  cudaMalloc(&x, n * sizeof(float)); // expected-note {{allocated here}}
  unguarded<<<(n + 255) / 256, 256>>>(x); // expected-note {{launched here}}
  unguarded<<<4, 250>>>(x);
  unguarded<<<unknown(), 256>>>(x);
  unguarded<<<1, 2048>>>(x); // It never starts.
}

__global__ void guarded(float *x, int n) { int i = INDEX; if (i >= n) return; x[i] = 2; } // expected-warning {{at offset 1000 leaves its block, which has 1000 bytes, by thread (250,0,0) in block (0,0,0)}}
void missing_sizeof() {
  float *x;
  cudaMalloc((void **)&x, 1000); // expected-note {{allocated here}}
  guarded<<<4, 256>>>(x, 1000); // expected-note {{launched here}}
  guarded<<<4, 256>>>(x, 250);
  guarded<<<4, 256>>>(x, unknown());
  guarded<<<4, 256>>>(nullptr, 0);
}

__global__ void strided(float *x, long n) {
  for (long i = INDEX; i <= n; i += blockDim.x * gridDim.x) x[i] = 0; // expected-warning {{by thread (0,0,0) in block (53,0,0), in iteration 1954}}
}
void long_loop() {
  float *x;
  cudaMalloc(&x, 50010368 * sizeof(float)); // expected-note {{allocated here}}
  strided<<<100, 256>>>(x, 50010368); // expected-note {{launched here}}
  strided<<<100, 256>>>(x, 50010367);
}

__global__ void stencil(const float *in, float *out, int width, int height, int border) {
  int x = INDEX, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && x < width - 1 && y > 0 && y < height - border) out[y * width + x] = in[(y + 1) * width + x]; // expected-warning {{by thread (1,3,0) in block (0,62,0)}}
}
void two_dimensions() {
  float *in, *out;
  cudaMalloc(&in, 1000 * 500 * 4); // expected-note {{allocated here}}
  cudaMalloc(&out, 1000 * 500 * 4);
  dim3 block(32, 8), grid(ceil(1000.0f / block.x), ceil(500.0 / block.y));
  stencil<<<grid, block>>>(in, out, 1000, 500, 0); // expected-note {{launched here}}
  stencil<<<grid, block>>>(in, out, 1000, 500, 1);
}

template <int N> __global__ void tiled(float *out, int n) {
  __shared__ float tile[N];
  for (int t = 0; t < n / N; ++t) tile[threadIdx.x] = t; // expected-warning {{leaves 'tile', which has 512 bytes, by thread (128,0,0) in block (0,0,0)}}
}
template <int N> void run_tiled(float *out, int threads, int n) {
  if (threads > 512) return;
  tiled<N><<<n / threads, threads>>>(out, n); // expected-note {{launched here}}
}
void large_block(float *out, int n) {
  run_tiled<128>(out, 128, n);
  run_tiled<128>(out, 256, n); // expected-note {{called from here}}
  run_tiled<256>(out, 256, n);
  run_tiled<256>(out, 1024, n);
  run_tiled<64>(out, n, n);
}

__global__ void reduce(int first) {
  extern __shared__ float sums[];
  for (unsigned s = first; s > 0; s >>= 1)
    if (threadIdx.x < s) sums[threadIdx.x] += sums[threadIdx.x + s]; // expected-warning 2 {{leaves the dynamic shared memory}}
}
void dynamic_shared() {
  reduce<<<1, 256, 256 * sizeof(float)>>>(128);
  reduce<<<1, 256, 256 * sizeof(float)>>>(256); // expected-note {{launched here}}
  reduce<<<1, 256, 128 * sizeof(float)>>>(128); // expected-note {{launched here}}
  reduce<<<1, 256, unknown()>>>(128);
}

__global__ void vectors(float *x, int n) { if (INDEX < n) ((float4 *)x)[INDEX] = {}; } // expected-warning 2 {{in its block needs an offset that is a multiple of 16, but misses one by 4, by thread (0,0,0)}}
__global__ void careful_vectors(float *x) { if ((size_t)x % 16 == 0) *(float4 *)x = {}; }
void misaligned() {
  float *x;
  cudaMalloc(&x, 4096); // expected-note 2 {{allocated here}}
  vectors<<<1, 32>>>(x + 1, 32); // expected-note {{launched here}}
  vectors<<<1, 32>>>(x + 5, unknown()); // expected-note {{launched here}}
  vectors<<<1, 32>>>(x + 4, 32);
  vectors<<<1, 32>>>(x + unknown(), 32);
  careful_vectors<<<1, 32>>>(x + 1);
}

__global__ void touch(float *x, int n) { if (INDEX < n) x[INDEX] = 0; } // expected-warning {{uses a block that was freed, by thread (0,0,0) in block (0,0,0) [gpubounds-use-after-free]}} expected-warning {{[gpubounds-null-pointer]}}
__global__ void optional(float *x, bool is_given) { if (is_given) *x = 0; }
__global__ void nullable(float *x) { if (x) *x = 0; }
void freed(int n) {
  float *x, *y;
  cudaMalloc(&x, n * sizeof(float)); // expected-note {{allocated here}}
  cudaMalloc(&y, n * sizeof(float));
  cudaFree(x); // expected-note {{freed here}}
  touch<<<n, 32>>>(x, n); // expected-note {{launched here}}
  touch<<<n, 32>>>(nullptr, n); // expected-note {{launched here}}
  optional<<<1, 1>>>(x, false);
  optional<<<1, 1>>>(nullptr, unknown());
  nullable<<<1, 1>>>(nullptr);
  cudaMalloc(&x, n * sizeof(float));
  touch<<<n, 32>>>(x, n);
  if (unknown()) cudaFree(y);
  touch<<<n, 32>>>(y, n);
}

struct Matrix { int rows, columns; float *data; };
__global__ void last_row(Matrix m) { m.data[m.rows * m.columns + threadIdx.x] = 0; } // expected-warning 2 {{at offset 256}}
static Matrix make_matrix(int rows, int columns) {
  Matrix m = {rows, columns};
  cudaMalloc(&m.data, rows * columns * sizeof(float)); // expected-note 2 {{allocated here}}
  return m;
}
void in_struct() {
  Matrix m = make_matrix(8, 8); // expected-note 2 {{called from here}}
  last_row<<<1, 8>>>(m); // expected-note {{launched here}}
  void *arguments[] = {&m};
  cudaLaunchKernel((void *)last_row, 1, 8, arguments, 0, 0); // expected-note {{launched here}}
  --m.rows;
  last_row<<<1, 8>>>(m);
}

template <class F> __global__ void each(F f) { f(threadIdx.x); } // expected-note {{called from here}}
void in_lambda() {
  float *x;
  cudaMalloc(&x, 64); // expected-note {{allocated here}}
  each<<<1, 32>>>([=] __device__(int i) { x[i] = 0; }); // expected-warning {{by thread (16,0,0)}} expected-note {{launched here}}
  each<<<1, 32>>>([=] __device__(int i) { x[i / 2] = 0; });
}

__global__ void guards(float *x, const int *counts, int n, int mode) {
  __shared__ float tile[32];
  int i = INDEX;
  if (i < *counts) x[i] = 0;
  if (counts[i % 4]) x[i] = 0;
  if (mode) tile[threadIdx.x] = 0;
  if (mode || threadIdx.x < 32) tile[threadIdx.x] = 0;
  if (threadIdx.x % 32 == 0) tile[threadIdx.x / 32] = 0;
  if (i % 2 == 0 && i < n) x[i + 1] = 0;
  x[i < n ? i : n - 1] = x[i % n];
  if (i < n || i == 2000) x[i] = 0;
  switch (i) { case 0: case 999: x[i] = 0; }
  if (n > 1000) tile[40] = 0;
  if (i >= n) __builtin_trap();
  x[i] = 0;
}
void near_misses(int *counts) {
  float *x;
  cudaMalloc(&x, 4000);
  guards<<<4, 256>>>(x, counts, 1000, unknown());
}

__global__ void repeated(float *x) { x[1] = 0; } // expected-warning {{at offset 4}}
void with_callers() {
  float *x;
  cudaMalloc(&x, 4); // expected-note {{allocated here}}
  for (int i = 0; i < 3; ++i) repeated<<<1, i + 1>>>(x); // expected-note {{launched here}}
}
void one_caller() { with_callers(); }

__global__ void tiled(const float *a, const int *lengths, int width) {
  __shared__ float tile[16];
  int first = blockIdx.x * width;
  for (int at = first; at <= first + width - 1; at += 16) tile[threadIdx.x] = a[at]; // expected-warning {{leaves 'tile', which has 64 bytes, by thread (16,0,0)}}
  for (int at = first; at < first + lengths[threadIdx.x]; at += 16) tile[threadIdx.x] = a[at];
  for (int at = first; at < first + width - (int)threadIdx.x; at += 16) tile[threadIdx.x] = a[at];
}
void tile_too_small(const float *a, const int *lengths) {
  tiled<<<4, 32>>>(a, lengths, unknown()); // expected-note {{launched here}}
  tiled<<<4, 16>>>(a, lengths, unknown());
}

// The ranges and the search read instructions alike.
__global__ void by_lane(float *x) {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  x[lane] = 0; // expected-warning {{at offset 64 leaves its block, which has 64 bytes, by thread (16,0,0)}}
}
__global__ void mirrored(float *x, int centre) { x[__builtin_abs(int(threadIdx.x) - centre)] = 0; } // expected-warning {{at offset 64 leaves its block, which has 64 bytes, by thread (31,0,0)}}
void lanes_and_distances() {
  float *x;
  cudaMalloc(&x, 64); // expected-note 2 {{allocated here}}
  by_lane<<<1, 16>>>(x);
  by_lane<<<1, 32>>>(x); // expected-note {{launched here}}
  mirrored<<<1, 31>>>(x, 15);
  mirrored<<<1, 32>>>(x, 15); // expected-note {{launched here}}
}
