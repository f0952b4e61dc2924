// Kernels whose indices come from their launch alone.
#include "workload.h"

__global__ void saxpy(float *y, const float *x, float a, int n) {
  int i = THREAD_INDEX;
  if (i < n) y[i] += a * x[i];
}
WORKLOAD(indexes, saxpy) {
  const int n = run.size(100003, 1 << 24);
  Buffer<float> x(samples(n)), y(n);
  run.measure(y, [&] { saxpy<<<blocks_for(n), 256>>>(y, x, 2, n); });
}

__global__ void triad(float4 *__restrict__ a, const float4 *__restrict__ b, size_t n) {
  for (size_t i = THREAD_INDEX; i < n; i += size_t(gridDim.x) * blockDim.x) {
    float4 v = b[i];
    a[i] = make_float4(v.x + v.y, v.y + v.z, v.z + v.w, v.w + v.x);
  }
}
WORKLOAD(indexes, grid_stride_vectors) {
  const int n = run.size(50000, 1 << 22);
  Buffer<float> b(samples(4L * n)), a(4L * n);
  run.measure(a, [&] { triad<<<1056, 256>>>((float4 *)a.data, (float4 *)b.data, n); });
}

__global__ void stencil(float *out, const float *in, int n) {
  int x = THREAD_INDEX, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z;
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
  int at = (z * n + y) * n + x;
  out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n] - 6 * in[at];
}
WORKLOAD(indexes, stencil_3d) {
  const int n = run.size(50, 250);
  Buffer<float> in(samples(n * n * n)), out(n * n * n);
  run.measure(out,
              [&] { stencil<<<dim3(blocks_for(n, 32), blocks_for(n, 8), n), dim3(32, 8)>>>(out, in, n); });
}

__global__ void blur(float *out, const float *in, int width, int height, int radius) {
  int x = THREAD_INDEX, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float total = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      total += in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
  out[y * width + x] = total;
}
WORKLOAD(indexes, clamped_blur) {
  const int n = run.size(300, 2000);
  Buffer<float> in(samples(n * n)), out(n * n);
  run.measure(out,
              [&] { blur<<<dim3(blocks_for(n, 32), blocks_for(n, 8)), dim3(32, 8)>>>(out, in, n, n, 2); });
}

__global__ void naive_product(float *c, const float *a, const float *b, int n) {
  int column = THREAD_INDEX, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n) return;
  float total = 0;
  for (int k = 0; k < n; ++k) total += a[row * n + k] * b[k * n + column];
  c[row * n + column] = total;
}
__global__ void tiled_product(float *c, const float *a, const float *b, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float total = 0;
  for (int tile = 0; tile < (n + 15) / 16; ++tile) {
    left[y][x] = row < n && tile * 16 + x < n ? a[row * n + tile * 16 + x] : 0;
    right[y][x] = column < n && tile * 16 + y < n ? b[(tile * 16 + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = total;
}
__global__ void blocked_product(float *c, const float *a, const float *b, int n) {
  __shared__ float left[8 * 64], right[8 * 64];
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float total[4][4] = {};
  a += blockIdx.y * 64 * n;
  b += blockIdx.x * 64;
  for (int done = 0; done < n; done += 8, a += 8, b += 8 * n) {
    for (int i = threadIdx.x; i < 8 * 64; i += 256) {
      left[i % 8 * 64 + i / 8] = a[i / 8 * n + i % 8];
      right[i] = b[i / 64 * n + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) total[i][j] += left[k * 64 + y * 4 + i] * right[k * 64 + x * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    *(float4 *)&c[(blockIdx.y * 64 + y * 4 + i) * n + blockIdx.x * 64 + x * 4] =
        make_float4(total[i][0], total[i][1], total[i][2], total[i][3]);
}
static void measure_product(Run &run, void (*kernel)(float *, const float *, const float *, int), int n,
                            int tile, dim3 block) {
  Buffer<float> a(samples(n * n)), c(n * n);
  run.measure(c, [&] { kernel<<<dim3(blocks_for(n, tile), blocks_for(n, tile)), block>>>(c, a, a, n); });
}
WORKLOAD(indexes, naive_product) { measure_product(run, naive_product, run.size(130, 700), 16, {16, 16}); }
WORKLOAD(indexes, tiled_product) { measure_product(run, tiled_product, run.size(130, 700), 16, {16, 16}); }
WORKLOAD(indexes, blocked_product) { measure_product(run, blocked_product, run.size(192, 1024), 64, 256); }

__global__ void tree_sum(float *sums, const float *in, unsigned n) {
  extern __shared__ float partial[];
  unsigned i = blockIdx.x * blockDim.x * 2 + threadIdx.x;
  partial[threadIdx.x] = (i < n ? in[i] : 0) + (i + blockDim.x < n ? in[i + blockDim.x] : 0);
  for (unsigned stride = blockDim.x / 2; stride > 0; stride >>= 1) {
    __syncthreads();
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}
WORKLOAD(indexes, tree_reduction) {
  const int n = run.size(100003, 1 << 24);
  Buffer<float> in(samples(n)), sums(blocks_for(n, 512));
  run.measure(sums, [&] { tree_sum<<<blocks_for(n, 512), 256, 1024>>>(sums, in, n); });
}

__global__ void block_scan(int *out, const int *in, int n) {
  __shared__ int partial[256];
  int i = THREAD_INDEX, own = threadIdx.x;
  partial[own] = i < n ? in[i] : 0;
  for (int distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    int before = own >= distance ? partial[own - distance] : 0;
    __syncthreads();
    partial[own] += before;
  }
  if (i < n) out[i] = partial[own];
}
WORKLOAD(indexes, block_scan) {
  const int n = run.size(100003, 1 << 23);
  Buffer<int> in(samples<int>(n)), out(n);
  run.measure(out, [&] { block_scan<<<blocks_for(n), 256>>>(out, in, n); });
}

template <class Join> __device__ float across_warp(float value, Join join) {
  for (int distance = 16; distance; distance /= 2) value = join(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}
__global__ void softmax(float *out, const float *in, int rows, int width) {
  int row = THREAD_INDEX / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  const float *x = in + size_t(row) * width;
  float top = -1e30F, total = 0;
  for (int i = lane; i < width; i += 32) top = fmaxf(top, x[i]);
  top = across_warp(top, [](float a, float b) { return fmaxf(a, b); });
  for (int i = lane; i < width; i += 32) total += exp2f(x[i] - top);
  total = across_warp(total, [](float a, float b) { return a + b; });
  for (int i = lane; i < width; i += 32) out[size_t(row) * width + i] = exp2f(x[i] - top) / total;
}
WORKLOAD(indexes, softmax) {
  const int rows = run.size(101, 10000), width = 1000;
  Buffer<float> in(samples(rows * width)), out(rows * width);
  run.measure(out, [&] { softmax<<<blocks_for(rows * 32L), 256>>>(out, in, rows, width); });
}

__global__ void normalise(float *out, const float *in, const float *gain, int width) {
  __shared__ float partial[32];
  in += blockIdx.x * width;
  out += blockIdx.x * width;
  float squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) squares += in[i] * in[i];
  squares = across_warp(squares, [](float a, float b) { return a + b; });
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = squares;
  __syncthreads();
  squares = 0;
  for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) squares += partial[warp];
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[i] = in[i] * gain[i] / squares;
}
WORKLOAD(indexes, normalisation) {
  const int rows = run.size(64, 8192), width = 1536;
  Buffer<float> in(samples(rows * width)), gain(samples(width)), out(rows * width);
  run.measure(out, [&] { normalise<<<rows, 256>>>(out, in, gain, width); });
}

__global__ void permute(float *out, const float *in, int batches, int channels, int pixels) {
  int i = THREAD_INDEX;
  if (i >= batches * channels * pixels) return;
  int pixel = i % pixels, channel = i / pixels % channels, batch = i / (pixels * channels);
  out[(batch * pixels + pixel) * channels + channel] = in[i];
}
WORKLOAD(indexes, divide_and_remainder) {
  const int batches = run.size(3, 200), n = batches * 24 * 1369;
  Buffer<float> in(samples(n)), out(n);
  run.measure(out, [&] { permute<<<blocks_for(n), 256>>>(out, in, batches, 24, 1369); });
}

struct Matrix {
  float *data;
  int extent[2];
  long stride[2];
  __device__ float &operator()(int row, int column) const {
    return data[row * stride[0] + column * stride[1]];
  }
};
__global__ void transpose(Matrix out, Matrix in) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int i = threadIdx.y; i < 32; i += blockDim.y)
    if (y + i < in.extent[0] && x + int(threadIdx.x) < in.extent[1])
      tile[i][threadIdx.x] = in(y + i, x + threadIdx.x);
  __syncthreads();
  for (int i = threadIdx.y; i < 32; i += blockDim.y)
    if (x + i < out.extent[0] && y + int(threadIdx.x) < out.extent[1])
      out(x + i, y + threadIdx.x) = tile[threadIdx.x][i];
}
WORKLOAD(indexes, views_by_value) {
  const int n = run.size(300, 3000);
  Buffer<float> in(samples(n * n)), out(n * n);
  run.measure(out, [&] {
    transpose<<<dim3(blocks_for(n, 32), blocks_for(n, 32)), dim3(32, 8)>>>({out, {n, n}, {n, 1}},
                                                                           {in, {n, n}, {n, 1}});
  });
}

__global__ void bitonic_sort(int *out, const int *in) {
  __shared__ int keys[256];
  unsigned own = threadIdx.x;
  keys[own] = in[THREAD_INDEX];
  for (unsigned span = 2; span <= 256; span <<= 1)
    for (unsigned distance = span >> 1; distance; distance >>= 1) {
      __syncthreads();
      unsigned other = own ^ distance;
      if (other > own && (keys[own] > keys[other]) == !(own & span)) {
        int kept = keys[own];
        keys[own] = keys[other];
        keys[other] = kept;
      }
    }
  __syncthreads();
  out[THREAD_INDEX] = keys[own];
}
WORKLOAD(indexes, bitonic_sort) {
  const int n = run.size(1 << 15, 1 << 22);
  Buffer<int> in(indices(n, 1 << 20)), out(n);
  run.measure(out, [&] { bitonic_sort<<<n / 256, 256>>>(out, in); });
}
