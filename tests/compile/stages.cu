// How early each shape of access is decided.
// RUN: %device -O0 -fplugin-arg-gpubounds-explain -Xclang -verify %s -o /dev/null
// RUN: %device -O3 -fplugin-arg-gpubounds-explain -Xclang -verify %s -o /dev/null
// clang-format off

#define INDEX int(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void at_compile_time(int key) {
  __shared__ int bins[256];
  int own[8];
  for (int i = 0; i < 8; ++i) own[i] = 0; // expected-remark {{at compile time}}
  bins[(unsigned char)key] = 1; // expected-remark {{at compile time}}
  bins[threadIdx.x / 4] = 1; // expected-remark {{at compile time}}
}

struct View {
  int *data;
  int extent[2];
  __device__ int *row(int y) const { return data + y * extent[1]; } // expected-remark 0+ {{compile time}}
};

__global__ void at_launch(int *p, int *end, View view, int n, unsigned mask) {
  extern __shared__ int tile[];
  if (INDEX < n) p[INDEX] = 1; // expected-remark {{at each launch}}
  if (INDEX < n) view.row(INDEX / n)[INDEX % n] = 1; // expected-remark {{at each launch}}
  for (long i = INDEX; i < n; i += gridDim.x * blockDim.x) p[i] = 1; // expected-remark {{at each launch}}
  for (int *q = p; q != end; ++q) *q = 1; // expected-remark {{at each launch}}
  for (unsigned s = blockDim.x / 2; s; s >>= 1) if (threadIdx.x < s) tile[threadIdx.x + s] = 1; // expected-remark {{at each launch}}
  for (unsigned s = 1; s < blockDim.x; s *= 2) if (threadIdx.x >= s) tile[threadIdx.x - s] = 1; // expected-remark {{at each launch}}
  p[2 * INDEX - (INDEX & (n - 1))] = 1; // expected-remark {{at each launch}}
  for (int s = n / 2; s > 0; s >>= 1) tile[2 * threadIdx.x - (threadIdx.x & (s - 1)) + s] = 1; // expected-remark {{at each launch}}
  p[mask >> n & ((1 << n) - 1)] = 1; // expected-remark {{at each launch}}
  p[INDEX * 2654435761U & mask] = 1; // expected-remark {{at each launch}}
}

struct Pointer { int *raw; };
struct Iterator { Pointer base; };
__device__ Iterator advance(int *p, int n) { return {{p + n}}; }
__device__ Pointer base_of(Iterator at) { return at.base; }

__global__ void through_idioms(int *p, int *q, int n, int first, int last) {
  __shared__ int table[256];
  *base_of(advance(p, INDEX)).raw = 1; // expected-remark {{at each launch}}
  (n ? p : q)[1] = 1; // expected-remark {{at each launch}}
  table[threadIdx.x * 8 % 256 + 7] = 1; // expected-remark {{at compile time}}
  table[*(unsigned *)q >> 24] = 1; // expected-remark {{write is proven safe at compile time}} expected-remark {{read}}
  p[threadIdx.x + n - first] = 1; // expected-remark {{at each launch}}
  p[(INDEX + threadIdx.y + n - first) * (last - first + 1) * (n - first + 1) + INDEX] = 1; // expected-remark {{at each launch}}
  int *side = q + 2 * threadIdx.x;
  if (threadIdx.x < 32) side = p + threadIdx.x / n;
  for (int i = 0; i < 4; ++i, side += n) *side = 1; // expected-remark {{at each launch}}
  for (int step = 1; step < 16; step *= 2)
    for (int i = 0; i + step < 16; i += 2 * step) table[i + step] = 1; // expected-remark {{at compile time}}
}

__global__ void on_device(int *p, int *q, int **rows, char *bytes, int n) {
  int index = *q; // expected-remark {{at each launch}}
  int *row = *rows; // expected-remark {{at each launch}}
  p[index] = 1; // expected-remark {{the launch does not bound its index}}
  if (INDEX < index) p[INDEX] = 1; // expected-remark {{the launch does not bound its index}}
  if (n > 1000) p[index + 1] = 1; // expected-remark {{the launch does not bound its index}}
  *row = 1; // expected-remark {{the pointer is read from memory}}
  (n ? p : row)[1] = 1; // expected-remark {{several objects}}
  *(int *)(bytes + threadIdx.x) = 1; // expected-remark {{alignment differs}}
  int *wide = p + INDEX * n;
  if ((unsigned long)wide % 16 == 0) *(float4 *)wide = {}; // expected-remark {{on the device}}
}

__global__ void rings_and_swizzles(float4 *out, const int *optional, int n) {
  __shared__ float4 stages[3 * 1024];
  const int *row = optional ? optional + n : nullptr;
  float4 *tile = stages;
  for (int i = 0, stage = 0; i < n; ++i) {
    stages[stage * 1024 + threadIdx.x].x = 1; // expected-remark {{at compile time}}
    const unsigned start = threadIdx.x ^ threadIdx.x >> 3;
    (tile + start)[i % 2 * (start & 4 ? -4 : 4)].x = 1; // expected-remark {{at compile time}}
    tile += 1024;
    if (++stage == 3) stage = 0, tile -= 3 * 1024;
  }
  if (row) out->x = float(row[threadIdx.x]); // expected-remark 2 {{at each launch}}
}
