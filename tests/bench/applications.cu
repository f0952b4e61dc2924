// Kernels of the kinds that have been slow in other people's programs, through the checks or through Clang.
#include "workload.h"

__global__ void mask_rows(float *out, const float *in, const float *mask, int width, int period) {
  const long row = blockIdx.x;
  const float *mask_row = mask ? mask + row % period * width : nullptr;
  for (int column = threadIdx.x; column < width; column += blockDim.x)
    out[row * width + column] = in[row * width + column] + (mask_row ? mask_row[column] : 0);
}
WORKLOAD(indexes, optional_argument) {
  const int rows = run.size(40, 6000), width = 3000;
  Buffer<float> in(samples(rows * width)), out(in.count);
  run.measure(out, [&] { mask_rows<<<rows, 256>>>(out, in, nullptr, width, 8); });
}

// Counts the ways to place queens. The thread's index gives the columns of the first rows.
__global__ void place_queens(int *counts, int size, int given) {
  int columns[16], rest = THREAD_INDEX, row = 0, found = 0;
  const auto is_safe = [&] {
    for (int above = 0; above < row; ++above)
      if (columns[above] == columns[row] || abs(columns[above] - columns[row]) == row - above) return false;
    return true;
  };
  for (; row < given; ++row, rest /= size) {
    columns[row] = rest % size;
    if (!is_safe()) return;
  }
  for (columns[row] = -1; row >= given;) {
    if (++columns[row] == size)
      --row;
    else if (!is_safe())
      continue;
    else if (row + 1 == size)
      ++found;
    else
      columns[++row] = -1;
  }
  counts[THREAD_INDEX] = found;
}
WORKLOAD(indexes, backtracking) {
  const int size = run.size(8, 12);
  Buffer<int> counts(size * size * size * size * size);
  run.measure(counts, [&] { place_queens<<<size * size * size, size * size>>>(counts, size, 5); });
}

// So many values are live that a check's registers cost occupancy.
enum { FIELDS = 5, HALO = 4 };
__global__ void flux_divergence(double *out, const double *fields, const double *speed, int n) {
  const int x = THREAD_INDEX + HALO, y = blockIdx.y + HALO, z = blockIdx.z + HALO, cells = n * n * n;
  if (x >= n - HALO) return;
  const int cell = (z * n + y) * n + x;
#pragma unroll
  for (int field = 0; field < FIELDS; ++field) {
    const double *values = fields + field * cells;
    double total = 0;
#pragma unroll
    for (int reach = 1; reach <= HALO; ++reach) {
      const auto difference = [&](int stride) {
        const int ahead = cell + reach * stride, behind = cell - reach * stride;
        return values[ahead] * speed[ahead] - values[behind] * speed[behind];
      };
      total += (difference(1) + difference(n) + difference(n * n)) / (1 << reach);
    }
    out[field * cells + cell] = total;
  }
}
WORKLOAD(indexes, wide_stencil) {
  const int n = run.size(30, 136), inner = n - 2 * HALO;
  Buffer<double> speed(samples<double>(n * n * n)), fields(samples<double>(FIELDS * speed.count));
  Buffer<double> out(fields.count);
  const dim3 grid(blocks_for(inner, 128), inner, inner);
  run.measure(out, [&] { flux_divergence<<<grid, 128>>>(out, fields, speed, n); });
}

// As portability layers do it: a closure of views, threads along y, and sizes known only at run time.
struct View {
  const int *data;
  size_t stride;
  __device__ int operator()(size_t i) const { return data[i * stride]; }
};
struct DotProduct {
  View left, right;
  __device__ void operator()(size_t i, int &total) const { total += left(i) * right(i); }
};
template <class Body> __global__ void reduce_range(int *sums, Body body, size_t count, int words) {
  extern __shared__ int partial[];
  int &mine = partial[threadIdx.y * words];
  const size_t share = (count + gridDim.x - 1) / gridDim.x, end = min(count, share * (blockIdx.x + 1));
  mine = 0;
  for (size_t i = share * blockIdx.x + threadIdx.y; i < end; i += blockDim.y) body(i, mine);
  for (unsigned distance = 1; distance < blockDim.y; distance *= 2) {
    __syncthreads();
    if (!(threadIdx.y & (2 * distance - 1))) mine += partial[(threadIdx.y + distance) * words];
  }
  if (!threadIdx.y) sums[blockIdx.x] = mine;
}
WORKLOAD(indexes, closure_reduction) {
  const int n = run.size(50000, 1 << 24), blocks = run.size(20, 1000);
  Buffer<int> left(samples<int>(n)), right(indices(n, 5)), sums(blocks);
  const DotProduct body = {{left, 1}, {right, 1}};
  run.measure(sums, [&] { reduce_range<<<blocks, dim3(1, 256), 256 * sizeof(int)>>>(sums, body, n, 1); });
}

__global__ void align_bytes(unsigned *scores, const unsigned *letters, int n, int rounds) {
  const int i = THREAD_INDEX;
  if (i >= n) return;
  unsigned score = 0, best = 0, word = letters[i];
  for (int round = 0; round < rounds; ++round) {
    const unsigned gain = __vcmpeq4(word & 0x03030303, score & 0x03030303) & 0x05050505;
    score = __vsubus4(__vaddus4(score, gain), 0x01010101);
    best = __vmaxu4(best, score);
    word = __vadd4(word, best);
  }
  scores[i] = word;
}
WORKLOAD(indexes, packed_bytes) {
  const int n = run.size(5000, 1 << 20);
  Buffer<unsigned> letters(generate<unsigned>(n, scatter_bits)), scores(n);
  run.measure(scores, [&] { align_bytes<<<blocks_for(n), 256>>>(scores, letters, n, 100); });
}

__global__ void count_votes(int *counts, const int *keys, int rounds) {
  const int key = keys[THREAD_INDEX];
  int count = 0;
  for (int round = 0; round < rounds; ++round)
    count += __any_sync(~0U, key == round) + __all_sync(~0U, key > round) +
             __popc(__ballot_sync(~0U, key & round));
  counts[THREAD_INDEX] = count;
}
WORKLOAD(indexes, warp_votes) {
  const int blocks = run.size(20, 4000);
  Buffer<int> keys(indices(blocks * 256, 200)), counts(keys.count);
  run.measure(counts, [&] { count_votes<<<blocks, 256>>>(counts, keys, 100); });
}

__global__ void adam_step(float *weights, float2 *moments, const float *gradients, int n, int step) {
  const int i = THREAD_INDEX;
  if (i >= n) return;
  const float gradient = gradients[i], mean = 0.9F * moments[i].x + 0.1F * gradient;
  const float square = 0.99F * moments[i].y + 0.01F * gradient * gradient;
  moments[i] = {mean, square};
  const float scale = sqrtf(square / (1 - powf(0.99F, step))) + 1e-8F;
  weights[i] -= 0.001F * (mean / (1 - powf(0.9F, step)) / scale + 0.01F * weights[i]);
}
WORKLOAD(indexes, optimizer_step) {
  const int n = run.size(30000, 1 << 22);
  Buffer<float> weights(samples(n)), gradients(samples(n));
  Buffer<float2> moments(n);
  run.measure(weights, [&] { adam_step<<<blocks_for(n), 256>>>(weights, moments, gradients, n, 3); });
}
