// RUN: %verify
// clang-format off

__device__ int table[4];
struct Record { int keys[2]; int count; };

__global__ void too_far(Record *records, int *out, int n) {
  int own[8];
  __shared__ float tile[4][5];
  for (int i = 0; i <= 8; ++i) own[i] = 0; // expected-warning {{write of 4 bytes at offset 32 leaves 'own', which has 32 bytes, in iteration 9 of its loop [gpubounds-out-of-bounds]}}
  for (int i = 7; i >= 0; --i) *out += own[i - 1]; // expected-warning {{read of 4 bytes at offset -4 leaves 'own'}}
  for (int *p = own; p <= own + 8; ++p) *p = 0; // expected-warning {{at offset 32}}
  for (int i = 0; i != 10; i += 2) own[i] = 0; // expected-warning {{iteration 5}}
  for (int s = 1; s <= 8; s *= 2) own[s] = 0; // expected-warning {{iteration 4}}
  for (int i = 0; i < 1000000; ++i) own[i / 100000] = 0; // expected-warning {{iteration 800001}}
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < 4; ++j) tile[i][j] = 0; // expected-warning {{at offset 80 leaves 'tile'}}
  __shared__ float square[32][32];
  if (n)
    for (int i = 0; i <= 32; ++i) *out += square[i][threadIdx.x]; // expected-warning {{at offset 4096 or more}}
  for (int i = 0; i < 3; ++i) records[threadIdx.x].keys[i] = 0; // expected-warning {{leaves 'keys'}}
  const int corners[] = {0, 7, 8, 3};
  for (int i = 0; i < 4; ++i) own[corners[i]] = 0; // expected-warning {{iteration 3}}
  int changed[] = {0, 7, 8, 3};
  changed[n] = 0;
  for (int i = 0; i < 4; ++i) own[changed[i]] = 0;
  int k = 0;
  do table[k] = 0; while (++k < 5); // expected-warning {{leaves 'table'}}
}

// Whoever gets here makes the fault, whatever decides who does.
__global__ void behind_conditions(int *data, int n) {
  int own[4];
  if (data[threadIdx.x] > 0)
    for (int i = 0; i <= 4; ++i) own[i] = 0; // expected-warning {{leaves 'own'}}
  for (int i = 0; i <= 4; ++i)
    if (threadIdx.x < n) own[i] = 0; // expected-warning {{leaves 'own'}}
  for (int i = 0; i <= 4; ++i)
    for (int j = 0; j < n; ++j) own[i] += data[j]; // expected-warning {{leaves 'own'}}
  for (int i = 0; i < n; ++i) table[i - 1] = 0; // expected-warning {{at offset -4}}
}

template <int N> __device__ void fill(int *p) {
  for (int i = 0; i < N; ++i) p[i] = 0; // expected-warning {{leaves 'table'}}
}
__global__ void through_calls(char *out) {
  char bytes[16];
  fill<4>(table);
  fill<5>(table); // expected-note {{called from here}}
  for (int i = 0; i < 3; ++i) __builtin_memset(bytes + 6 * i, 0, 6); // expected-warning {{write of 6 bytes at offset 12}}
  for (int i = 15; i < 18; ++i) __builtin_memcpy(out, bytes, i); // expected-warning {{read of 17 bytes at offset 0}}
}

__device__ void stop_unless(bool condition) { if (!condition) __assertfail("", "", 0, "", 1); }
__global__ void near_misses(int *data, int n, bool is_wide, unsigned mask) {
  int own[8];
  for (int i = 0; i < 8; ++i) own[i] = 0;
  for (int i = 0; i < n; ++i) own[i] = 0;
  for (int i = 0; i <= 8; ++i) if (i < 8) own[i] = 0;
  for (int i = 0; i <= 8; ++i) if (i < n) own[i] = 0;
  for (int i = 0; i <= 8; ++i) if (data[i]) own[i] = 0;
  for (int i = 0; i <= 8; ++i) if (mask >> i & 1) own[i] = 0;
  for (int i = 0; i <= 8; ++i) if (i % 2) own[i] = 0;
  for (int i = 0; i < 8; ++i) if (i % 2 == 0) own[i + 1] = 0;
  for (int i = 0; i < 16; ++i) own[i & 7] = own[i < 8 ? i : 7];
  for (int i = 0; i < 16; ++i) { if (!data[i]) break; own[i] = 0; }
  for (int i = 0; i < 16; ++i) { own[i] = 0; if (i == 7) break; }
  for (int i = 0; i < 16; ++i) { if (i >= 8 && !is_wide) break; own[i] = 0; }
  for (int i = 0; i < 16; ++i) if (is_wide || i < 8) own[i] = 0;
  for (int i = 0; i < 16; ++i) { stop_unless(i < n); own[i] = 0; }
  for (int i = 0; i < 16; ++i) { for (int j = 0; j < 4; ++j) if (data[j] == i) return; own[i] = 0; }
  for (int i = 0, used = 0; i < 16; ++i) if (data[i]) own[used++] = 0;
  for (int i = 0; i < 8; ++i) for (int j = 0; j < 8 - i; ++j) own[i + j] = 0;
  for (int s = 4; s > 0; s >>= 1) own[2 * s - 1] = 0;
  for (int i = 0; i < 9; i += 3) own[i + 1] = 0;
}
