// RUN: %verify
// clang-format off

__device__ int table[4];
struct View { char *bytes; int offset; };
template <class T> struct Reader {
  View view;
  __device__ T get() const { return *(T *)(view.bytes + view.offset); } // expected-warning {{[gpubounds-misaligned]}}
};
__device__ void set(int *p) { *p = 1; } // expected-warning {{[gpubounds-null-pointer]}}
__device__ void set_if_given(int *p) { if (p) *p = 1; }

__global__ void constants(int *out, int n) {
  __shared__ float tile[64];
  *out = Reader<int>{{(char *)table, 2}}.get(); // expected-note {{called from here}}
  *out = Reader<short>{{(char *)table, 2}}.get();
  *(int *)((size_t)table + 16) = 1; // expected-warning {{at offset 16 leaves 'table'}}
  *(int *)((size_t)table + 12) = 1;
  *(int *)((size_t)table + 6) = 1; // expected-warning {{misses one by 2}}
  set(nullptr); // expected-note {{called from here}}
  set_if_given(nullptr);
  ((int *)nullptr)[n] = 1; // expected-warning {{write of 4 bytes through a null pointer}}
  ((int *)0xdead0000)[threadIdx.x] = 1; // expected-warning {{[gpubounds-wild-pointer]}}
  for (int i = 0; i < 8; ++i) *(float4 *)&tile[2 * i] = {}; // expected-warning {{misses one by 8, in iteration 2}}
  for (int i = 0; i < 8; ++i) if (i % 2 == 0) *(float4 *)&tile[2 * i] = {};
  *(float4 *)&tile[n] = {};
}

__global__ void first_thread(int n) {
  __shared__ float tile[64];
  tile[(int)threadIdx.x - 1] = 0; // expected-warning {{at offset -4 leaves 'tile', which has 256 bytes, by thread (0,0,0) in block (0,0,0)}}
  tile[threadIdx.x - 1] = 0; // expected-warning {{at offset 17179869180}}
  if (threadIdx.x > 0) tile[threadIdx.x - 1] = 0;
  if (threadIdx.x >= n) tile[threadIdx.x - 1] = 0;
  tile[threadIdx.x] = 0;
  if (blockDim.x >= 128) tile[threadIdx.x + 64] = 0;
}

// Its callers may leave the first thread out.
__device__ int left_neighbour() { return table[threadIdx.x - 1]; }

__device__ int *local_array() { int own[4] = {}; return own; } // expected-note {{its scope ends here}}
__device__ const int &larger(const int &a, const int &b) { return a > b ? a : b; }
__device__ int *parameter(int value) { return &value; } // expected-note {{its scope ends here}}
__device__ void through_argument(int **out) { int own = 1; *out = &own; } // expected-note {{its scope ends here}}
__device__ int *second(int *p) { return p + 1; }
__device__ int *saved;
__device__ void save_own() { int own = 1; saved = &own; } // expected-note {{its scope ends here}}

__global__ void scopes(int *out, int n) {
  save_own();
  *saved = 1; // expected-warning {{[gpubounds-use-after-scope]}}
  *out = local_array()[n]; // expected-warning {{read of 4 bytes uses 'own' after its scope has ended [gpubounds-use-after-scope]}}
  *out = *parameter(n); // expected-warning {{[gpubounds-use-after-scope]}}
  int *kept;
  through_argument(&kept);
  *kept = 1; // expected-warning {{[gpubounds-use-after-scope]}}

  int alive[4] = {};
  *out = *second(alive) + larger(n, 3);
  for (int i = 0; i < n; ++i) { int fresh[4] = {}; *out += second(fresh)[i & 1]; }
}

__global__ void heap(int n) {
  int *p = (int *)malloc(4 * sizeof(int));
  if (!p) return;
  p[3] = 1;
  p[4] = 1; // expected-warning {{at offset 16 leaves its block, which has 16 bytes}}
  int *q = (int *)malloc(n);
  q[4] = 1;
  if (n > 100) free(q);
  q[0] = 1;
  free(p); // expected-note {{freed here}}
  p[0] = 1; // expected-warning {{[gpubounds-use-after-free]}}
}

// The program may know that the short or null side of a choice is never taken on these lines.
__global__ void chosen(int *out, int *given, const int *modes, int n) {
  __shared__ int few[4], many[64];
  int *optional = n ? given + n : nullptr;
  for (int i = 0; i < n; ++i) optional[i] = 1;
  int *first = given, *second = out;
  if (modes[0] > n) first = second = nullptr;
  if (first) second[1] = 1;
  int *list = modes[1] ? many : few;
  if (modes[2]) list[10] = 1;
  if (modes[3]) for (int i = 0; i < 64; ++i) *out += list[i];
  if (modes[4]) for (int i = 0; i < 64; ++i) *out += (i < 4 ? few : many)[i];
  if (modes[5]) for (int i = 0; i < 64; ++i) *out += (i < 5 ? few : many)[i]; // expected-warning {{at offset 16 leaves 'few'}}
}

__global__ void chosen_by_thread(int *out) {
  __shared__ int few[4], many[64];
  *out = (threadIdx.x ? many : few)[10]; // expected-warning {{at offset 40 leaves 'few'}}
}
