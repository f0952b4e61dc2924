// RUN: %verify
// clang-format off

__device__ int table[4];
struct Record { int keys[2]; int count; int tail[1]; };
struct __attribute__((packed)) Packed { char tag; int value; };

__global__ void outside(Record *record) {
  __shared__ float tile[8];
  int own[3];
  int last = 3;
  table[4] = 1; // expected-warning {{write of 4 bytes at offset 16 leaves 'table', which has 16 bytes [gpubounds-out-of-bounds]}}
  own[last] = 1; // expected-warning {{leaves 'own'}}
  (tile + 2)[-3] = 1; // expected-warning {{at offset -4 leaves 'tile'}}
  record->keys[last - 1] = 1; // expected-warning {{leaves 'keys', which has 8 bytes}}
  if (threadIdx.x >= 8) tile[threadIdx.x] = 1; // expected-warning {{at offset 32 or more}}
  __builtin_memset(own, 0, 4 * last + 1); // expected-warning {{write of 13 bytes}}
}

__global__ void misaligned() {
  __shared__ float tile[64];
  *(int *)((char *)table + 1) = 1; // expected-warning {{[gpubounds-misaligned]}}
  *(float4 *)&tile[4 * threadIdx.x + 1] = {}; // expected-warning {{multiple of 16}}
  reinterpret_cast<double &>(tile[1]) = 1; // expected-warning {{multiple of 8}}
}

__global__ void nowhere(int *out) {
  int *null = nullptr;
  *out = *(int *)0x1234560; // expected-warning {{read of 4 bytes at address 0x1234560, which no object has [gpubounds-wild-pointer]}}
  null[1] = 1; // expected-warning {{[gpubounds-null-pointer]}}
}

template <class T> __device__ void set_last(T *p, int n) { p[n] = 1; } // expected-warning {{[gpubounds-out-of-bounds]}}
template <class T> __global__ void once() {
  T own[2];
  set_last(own, 2); // expected-note {{called from here}}
}
template __global__ void once<int>();
template __global__ void once<float>();

__device__ void never_called() { table[-1] = 1; } // expected-warning {{[gpubounds-out-of-bounds]}}

template <int N> __device__ void set_if_room(int i) { if (i < N) table[i] = 1; }
__global__ void near_misses(Record *record, Packed *packed, int *out, int n) {
  __shared__ float tile[64];
  int *end = table + 4;
  int *optional = nullptr;
  end[-1] = table[n];
  set_if_room<4>(4);
  record->tail[5] = packed[1].value;
  *(float4 *)&tile[4] = {};
  if (optional) *optional = 1;
  __builtin_memcpy(out, (int *)((char *)table + 1), 4);
  for (int i = 4; i < 4; ++i) table[i] = 1;
}
