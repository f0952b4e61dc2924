// Kernels whose indices and pointers are read from memory.
#include "workload.h"

#include <memory>

static std::vector<int> row_starts(int rows, int mean) {
  int total = 0;
  return generate<int>(
      rows + 1, [&](size_t row) { return row ? total += 1 + int(scatter_bits(row) % (2 * mean)) : 0; });
}
static std::vector<int> near_diagonal(const std::vector<int> &starts, int mean) {
  const int rows = int(starts.size()) - 1;
  return generate<int>(starts.back(),
                       [=](size_t i) { return int((i / mean + scatter_bits(i) % 2000) % rows); });
}

template <int Lanes>
__global__ void sparse_product(float *y, const int *starts, const int *columns, const float *values,
                               const float *x, int rows) {
  int row = THREAD_INDEX / Lanes;
  float total = 0;
  if (row < rows)
    for (int j = starts[row] + threadIdx.x % Lanes, end = starts[row + 1]; j < end; j += Lanes)
      total += values[j] * x[columns[j]];
  for (int distance = Lanes / 2; distance; distance /= 2) total += __shfl_down_sync(~0U, total, distance);
  if (row < rows && threadIdx.x % Lanes == 0) y[row] = total;
}
template <int Lanes> static void measure_sparse(Run &run, int mean) {
  const int rows = run.size(100000, 1 << 23) / mean;
  const std::vector<int> host_starts = row_starts(rows, mean);
  Buffer<int> starts(host_starts), columns(near_diagonal(host_starts, mean));
  Buffer<float> values(samples(columns.count)), x(samples(rows)), y(rows);
  run.measure(y, [&] {
    sparse_product<Lanes><<<blocks_for(long(rows) * Lanes), 256>>>(y, starts, columns, values, x, rows);
  });
}
WORKLOAD(indexes, sparse_by_thread) { measure_sparse<1>(run, 8); }
WORKLOAD(indexes, sparse_by_lanes) { measure_sparse<8>(run, 40); }

__global__ void expand_frontier(int *next, const int *level, const int *starts, const int *edges, int n) {
  int node = THREAD_INDEX;
  if (node >= n || level[node] > 2) return;
  for (int edge = starts[node]; edge < starts[node + 1]; ++edge)
    if (level[edges[edge]] > 2) next[edges[edge]] = 1;
}
WORKLOAD(indexes, graph_frontier) {
  const int n = run.size(20000, 1 << 20);
  const std::vector<int> host_starts = row_starts(n, 8);
  Buffer<int> starts(host_starts), edges(near_diagonal(host_starts, 8)), level(samples<int>(n)), next(n);
  run.measure(next, [&] { expand_frontier<<<blocks_for(n), 256>>>(next, level, starts, edges, n); });
}

__global__ void gather_rows(float *out, const float *table, const int *ids, int n, int width) {
  int i = THREAD_INDEX;
  if (i < n * width) out[i] = table[ids[i / width] * width + i % width];
}
WORKLOAD(indexes, gather) {
  const int n = run.size(2000, 1 << 18), width = 48;
  Buffer<float> table(samples(50000 * width)), out(n * width);
  Buffer<int> ids(indices(n, 50000));
  run.measure(out, [&] { gather_rows<<<blocks_for(n * width), 256>>>(out, table, ids, n, width); });
}

__global__ void scatter_add(int *out, const int *to, const int *values, int n) {
  int i = THREAD_INDEX;
  if (i < n) atomicAdd(&out[to[i]], values[i]);
}
WORKLOAD(indexes, scatter) {
  const int n = run.size(100003, 1 << 23);
  Buffer<int> to(indices(n, n / 4)), values(samples<int>(n)), out(n / 4);
  run.measure(out, [&] { scatter_add<<<blocks_for(n), 256>>>(out, to, values, n); });
}

__global__ void histogram(int *out, const int *keys, int n) {
  __shared__ int bins[1000];
  for (int i = threadIdx.x; i < 1000; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int i = THREAD_INDEX; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[keys[i]], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 1000; i += blockDim.x) atomicAdd(&out[i], bins[i]);
}
WORKLOAD(indexes, histogram) {
  const int n = run.size(100003, 1 << 24);
  Buffer<int> keys(indices(n, 1000)), out(1000);
  run.measure(out, [&] { histogram<<<run.size(32, 528), 256>>>(out, keys, n); });
}

__global__ void lower_bound(int *out, const int *sorted, int count, const int *keys, int n) {
  int i = THREAD_INDEX;
  if (i >= n) return;
  int low = 0, high = count, key = keys[i];
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  out[i] = low;
}
WORKLOAD(indexes, binary_search) {
  const int n = run.size(20000, 1 << 21);
  Buffer<int> sorted(row_starts(n, 4)), keys(indices(n, 4 * n)), out(n);
  run.measure(out, [&] { lower_bound<<<blocks_for(n), 256>>>(out, sorted, n, keys, n); });
}

__global__ void probe(int *out, const int *slots, unsigned mask, const int *keys, int n) {
  int i = THREAD_INDEX;
  if (i >= n) return;
  unsigned at = keys[i] * 2654435761U & mask;
  while (slots[at] > 1 && slots[at] != keys[i]) at = (at + 1) & mask;
  out[i] = int(at);
}
WORKLOAD(indexes, hash_probe) {
  const int n = run.size(1 << 15, 1 << 22);
  Buffer<int> slots(samples<int>(n)), keys(indices(n, 1 << 30)), out(n);
  run.measure(out, [&] { probe<<<blocks_for(n), 256>>>(out, slots, n - 1, keys, n); });
}

struct Span {
  int low, high, left, right;
};
__global__ void count_in_range(int *out, const Span *nodes, const int *keys, int n) {
  int i = THREAD_INDEX;
  if (i >= n) return;
  int pending[32], top = 0, found = 0, key = keys[i];
  for (pending[top++] = 0; top;) {
    Span node = nodes[pending[--top]];
    if (node.high <= key || node.low > key + 6) continue;
    if (node.left < 0) {
      ++found;
    } else {
      pending[top++] = node.left;
      pending[top++] = node.right;
    }
  }
  out[i] = found;
}
WORKLOAD(indexes, tree_with_stack) {
  const int leaves = run.size(1 << 10, 1 << 17), n = run.size(10000, 1 << 19);
  std::vector<Span> tree(2 * leaves - 1);
  for (int i = 2 * leaves - 2; i >= 0; --i)
    tree[i] = i >= leaves - 1 ? Span{i - leaves + 1, i - leaves + 2, -1, -1}
                              : Span{tree[2 * i + 1].low, tree[2 * i + 2].high, 2 * i + 1, 2 * i + 2};
  Buffer<Span> nodes(tree);
  Buffer<int> keys(indices(n, leaves)), out(n);
  run.measure(out, [&] { count_in_range<<<blocks_for(n), 256>>>(out, nodes, keys, n); });
}

struct Node {
  const Node *next[2];
  int key, value;
};
__global__ void walk_list(int *out, const Node *nodes, int n) {
  int i = THREAD_INDEX, total = 0;
  if (i >= n) return;
  for (const Node *node = nodes + i; node; node = node->next[0]) total += node->value;
  out[i] = total;
}
WORKLOAD(pointers, list_walk) {
  const int n = run.size(5000, 1 << 18), length = 16;
  Buffer<Node> nodes(n * length);
  const std::vector<Node> host = generate<Node>(nodes.count, [&](size_t i) {
    return Node{
        {i / n + 1 < length ? nodes.data + (i / n + 1) * n + scatter_bits(i) % n : nullptr}, 0, int(i % 9)};
  });
  OK(cudaMemcpy(nodes, host.data(), host.size() * sizeof(Node), cudaMemcpyHostToDevice));
  Buffer<int> out(n);
  run.measure(out, [&] { walk_list<<<blocks_for(n), 256>>>(out, nodes, n); });
}

__global__ void descend(int *out, const Node *root, const int *keys, int n) {
  int i = THREAD_INDEX, last = 0;
  if (i >= n) return;
  for (const Node *node = root; node; node = node->next[keys[i] >> node->key & 1]) last = node->value;
  out[i] = last;
}
WORKLOAD(pointers, tree_walk) {
  const int count = run.size(1 << 12, 1 << 20) - 1, n = run.size(20000, 1 << 20);
  Buffer<Node> nodes(count);
  const std::vector<Node> host = generate<Node>(count, [&](size_t i) {
    const Node *left = 2 * i + 2 < size_t(count) ? nodes.data + 2 * i + 1 : nullptr;
    return Node{{left, left ? left + 1 : nullptr}, 63 - __builtin_clzl(i + 1), int(i)};
  });
  OK(cudaMemcpy(nodes, host.data(), host.size() * sizeof(Node), cudaMemcpyHostToDevice));
  Buffer<int> keys(indices(n, 1 << 30)), out(n);
  run.measure(out, [&] { descend<<<blocks_for(n), 256>>>(out, nodes, keys, n); });
}

struct Rows {
  Rows(int count, int width)
      : table(generate<float *>(count, [&](size_t) {
          return blocks.emplace_back(std::make_unique<Buffer<float>>(samples(width)))->data;
        })) {}
  std::vector<std::unique_ptr<Buffer<float>>> blocks;
  Buffer<float *> table;
};
__global__ void add_batch(float *out, const float *const *rows, int width) {
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[blockIdx.x * width + i] = rows[blockIdx.x][i] + 1;
}
WORKLOAD(pointers, batched_rows) {
  const int count = run.size(50, 1000), width = 8000;
  Rows rows(count, width);
  Buffer<float> out(count * width);
  run.measure(out, [&] { add_batch<<<count, 256>>>(out, rows.table, width); });
}

__global__ void pool_rows(float *out, const float *const *rows, const int *picks, int n) {
  int i = THREAD_INDEX;
  if (i >= n) return;
  float total = 0;
  for (int k = 0; k < 8; ++k) total += rows[picks[i / 32 * 8 + k]][i % 4096];
  out[i] = total;
}
WORKLOAD(pointers, pointer_per_access) {
  const int count = run.size(10, 1000), n = run.size(1 << 15, 1 << 22);
  Rows rows(count, 4096);
  Buffer<int> picks(indices(n / 4, count));
  Buffer<float> out(n);
  run.measure(out, [&] { pool_rows<<<blocks_for(n), 256>>>(out, rows.table, picks, n); });
}
WORKLOAD(pointers, pointers_into_pool) {
  const int count = run.size(10, 1000), n = run.size(1 << 15, 1 << 22);
  Buffer<float> pool(samples(count * 4096)), out(n);
  Buffer<float *> rows(generate<float *>(count, [&](size_t row) { return pool.data + row * 4096; }));
  Buffer<int> picks(indices(n / 4, count));
  run.measure(out, [&] { pool_rows<<<blocks_for(n), 256>>>(out, rows, picks, n); });
}

struct Matrix {
  const float *data;
  int rows, columns;
};
__global__ void weigh_rows(float *out, const Matrix *matrix, const Matrix *weights) {
  int column = THREAD_INDEX;
  if (column >= matrix->columns) return;
  float total = 0;
  for (int row = 0; row < matrix->rows; ++row)
    total += matrix->data[row * matrix->columns + column] * weights->data[row];
  out[column] = total;
}
WORKLOAD(pointers, views_by_pointer) {
  const int rows = run.size(40, 200), columns = run.size(5000, 200000);
  Buffer<float> values(samples(rows * columns)), weights(samples(rows)), out(columns);
  Buffer<Matrix> views({{values, rows, columns}, {weights, rows, 1}});
  run.measure(out, [&] { weigh_rows<<<blocks_for(columns), 256>>>(out, views, views.data + 1); });
}
