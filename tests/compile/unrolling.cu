// A long loop with a barrier stays rolled, unless unrolling can take an array out of memory.
// RUN: %device -O3 -emit-llvm %s -o %t.ll
// RUN: FileCheck --check-prefix=LONG %s < %t.ll
// RUN: FileCheck --check-prefix=SHORT %s < %t.ll
// RUN: FileCheck --check-prefix=GIVEN %s < %t.ll
// RUN: FileCheck --check-prefix=ARRAY %s < %t.ll

__shared__ float tile[1024 + 32];

static __device__ __attribute__((always_inline)) float weigh(float total) {
#pragma unroll
  for (int k = 0; k < 32; ++k) total = total * tile[threadIdx.x + k] + float(k);
  __syncthreads();
  return total;
}

// LONG-LABEL: define {{.*}} @long_loop__gpubounds_twin(
// LONG: @llvm.nvvm.barrier.cta.sync
// LONG-NOT: @llvm.nvvm.barrier.cta.sync
// LONG-LABEL: {{^}}}
extern "C" __global__ void long_loop(float *out, const float *in) {
  float total = 0;
#pragma unroll
  for (int i = 0; i < 64; ++i) total = weigh(total + in[i]);
  *out = total;
}

// SHORT-LABEL: define {{.*}} @short_loop__gpubounds_twin(
// SHORT-COUNT-16: @llvm.nvvm.barrier.cta.sync
// SHORT-NOT: @llvm.nvvm.barrier.cta.sync
// SHORT-LABEL: {{^}}}
extern "C" __global__ void short_loop(float *out, const float *in) {
  float total = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) total = weigh(total + in[i]);
  *out = total;
}

// GIVEN-LABEL: define {{.*}} @given_count__gpubounds_twin(
// GIVEN-COUNT-4: @llvm.nvvm.barrier.cta.sync
// GIVEN-NOT: @llvm.nvvm.barrier.cta.sync
// GIVEN-LABEL: {{^}}}
extern "C" __global__ void given_count(float *out, const float *in) {
  float total = 0;
#pragma unroll 4
  for (int i = 0; i < 64; ++i) total = weigh(total + in[i]);
  *out = total;
}

// ARRAY-LABEL: define {{.*}} @over_array__gpubounds_twin(
// ARRAY-NOT: alloca
// ARRAY-COUNT-64: @llvm.nvvm.barrier.cta.sync
// ARRAY-NOT: @llvm.nvvm.barrier.cta.sync
// ARRAY-LABEL: {{^}}}
extern "C" __global__ void over_array(float *out, const float *in) {
  float totals[4] = {};
#pragma unroll
  for (int i = 0; i < 64; ++i) totals[i % 4] = weigh(totals[i % 4] + in[i]);
  *out = totals[0] + totals[1] + totals[2] + totals[3];
}
