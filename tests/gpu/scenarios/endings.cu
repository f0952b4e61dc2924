// However a run ends, the faults so far are reported.
#include "scenario.h"

#include <cassert>
#include <csignal>
#include <gpubounds.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void overrun(int *p, const int *which) { p[*which] = 1; }

// Nothing here waits for the kernel, so no report is due yet.
static void launch_fault(bool fixed) {
  static Buffer<int> p(1), which({fixed ? 0 : 1});
  overrun<<<1, 1>>>(p, which);
}

// STATUS: -11
// EXPECT: The host crashed with SIGSEGV at address 0x8\n=+ +at host_crashes\(bool\) in \S*endings.cu:\d+
// EXPECT: The last kernels launched, newest first:\n=+ +overrun\(int\*, int const\*\)
// EXPECT: ERROR SUMMARY: 1 error
SCENARIO(host_crashes) {
  launch_fault(fixed); // BUG: out-of-bounds
  if (!fixed) *(volatile int *)8 = 1;
}

// STATUS: -6
// EXPECT: The host crashed with SIGABRT
SCENARIO(host_aborts) {
  launch_fault(fixed); // BUG: out-of-bounds
  if (!fixed) std::abort();
}

// STATUS: -2
SCENARIO(host_is_interrupted) {
  std::signal(SIGINT, SIG_DFL);
  launch_fault(fixed); // BUG: out-of-bounds
  if (!fixed) std::raise(SIGINT);
}

static void own_handler(int) {
  const char text[] = "the program's own handler ran\n";
  _exit(write(STDERR_FILENO, text, sizeof text - 1) > 0 ? 9 : 10);
}
// STATUS: 9
// EXPECT: the program's own handler ran\n=+ The host crashed
SCENARIO(program_has_handler) {
  OK(cudaFree(nullptr));
  std::signal(SIGSEGV, own_handler);
  launch_fault(fixed); // BUG: out-of-bounds
  if (!fixed) *(volatile int *)8 = 1;
}

__global__ void insist(bool fixed) { assert(fixed); }
SCENARIO(device_assertion_fails) {
  launch_fault(fixed); // BUG: out-of-bounds
  insist<<<1, 1>>>(fixed);
  cudaDeviceSynchronize(); // BUG: api-error
}

__global__ GPUBOUNDS_UNCHECKED void write_anywhere(int *p) { *p = 1; }
SCENARIO(unchecked_code_kills_context) {
  launch_fault(fixed); // BUG: out-of-bounds
  if (!fixed) write_anywhere<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize(); // BUG: api-error
}

// EXPECT: \A(?!(.*\n)*.*ERROR SUMMARY(.*\n)+.*ERROR SUMMARY)
SCENARIO(child_is_forked) {
  int status = 0;
  launch_fault(fixed); // BUG: out-of-bounds
  gpubounds_expect_failures_begin(); // The child's static destructors find no CUDA.
  if (!fork()) std::exit(0);
  gpubounds_expect_failures_end();
  wait(&status);
  REQUIRE(status == 0);
}

// OPTIONS: halt_on_error=1:exitcode=5
// STATUS: 5
SCENARIO(halts_on_first_error) {
  launch_fault(fixed); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
  cudaSetDevice(fixed ? 0 : 99);
}

static void give_up(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}
// STATUS: -11
// EXPECT: The host crashed with SIGSEGV
SCENARIO(handler_gives_up) {
  std::signal(SIGSEGV, give_up);
  launch_fault(fixed); // BUG: out-of-bounds
  if (!fixed) *(volatile int *)8 = 1;
}

// EXPECT: ERROR SUMMARY: 1 error
SCENARIO(quick_exit_skips_handlers) {
  launch_fault(fixed); // BUG: out-of-bounds
  std::quick_exit(0);
}

// STATUS: 3
SCENARIO(quick_exit_keeps_its_status) {
  launch_fault(fixed); // BUG: out-of-bounds
  std::quick_exit(fixed ? 0 : 3);
}

SCENARIO(immediate_exit) {
  launch_fault(fixed); // BUG: out-of-bounds
  _exit(0);
}

// STATUS: 0
SCENARIO(process_is_replaced) {
  launch_fault(fixed); // BUG: out-of-bounds
  execlp("true", "true", nullptr);
}

// STATUS: -9
SCENARIO(killed_a_little_later) {
  launch_fault(fixed); // BUG: out-of-bounds
  if (fixed) return;
  sleep(3);
  std::raise(SIGKILL);
}

// OPTIONS: log_path=stderr
// THROUGH: gpubounds run sh -c '"$0" "$@"; true'
SCENARIO(status_is_swallowed) {
  launch_fault(fixed); // BUG: out-of-bounds
  OK(cudaDeviceSynchronize());
}

__global__ void wait_for_ever(const volatile int *flag) {
  while (!*flag) {
  }
}
// OPTIONS: hang_seconds=2
// EXPECT: The GPU has been busy
SCENARIO(hangs_in_a_large_free) {
  Buffer<int> flag({fixed}), large(1 << 28);
  launch_fault(fixed); // BUG: out-of-bounds
  wait_for_ever<<<1, 1>>>(flag);
}

// A twin has to record a fault before the thread waits, since another thread may then end the kernel.
__global__ void check_total(const int *weights, const int *which) {
  __shared__ int total;
  if (!threadIdx.x) total = 0;
  __syncthreads();
  atomicAdd(&total, weights[threadIdx.x == 100 ? *which : 0]); // BUG: out-of-bounds
  __syncthreads();
  if (!threadIdx.x) assert(total == blockDim.x);
  __syncthreads();
}
SCENARIO(another_thread_asserts) {
  Buffer<int> weights({1}), which({!fixed});
  check_total<<<1, 128>>>(weights, which);
  cudaDeviceSynchronize(); // BUG: api-error
  _exit(0);
}

__global__ void wait_for_all(const int *has_work, const int *which) {
  __shared__ unsigned long long barrier;
  const unsigned address = __cvta_generic_to_shared(&barrier);
#if __CUDA_ARCH__ >= 800
  if (!threadIdx.x) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address), "r"(blockDim.x));
#endif
  __syncthreads();
  const int arrives = has_work[threadIdx.x == 100 ? *which : 0]; // BUG: out-of-bounds
#if __CUDA_ARCH__ >= 800
  if (arrives) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address) : "memory");
  asm volatile("{ .reg .pred p; L: mbarrier.test_wait.parity.shared.b64 p, [%0], 0; @!p bra L; }" ::"r"(address)
               : "memory");
#endif
}
// OPTIONS: hang_seconds=2
SCENARIO(thread_never_arrives) {
  Buffer<int> has_work({1}), which({!fixed});
  wait_for_all<<<1, 128>>>(has_work, which);
  OK(cudaDeviceSynchronize());
}

__global__ void count_down(const size_t *lengths, const int *which, int *out) {
  const size_t length = lengths[*which]; // BUG: out-of-bounds
  for (size_t i = 0; i < length - 1; ++i) atomicAdd(out, 1);
}
// OPTIONS: hang_seconds=2
// EXPECT: The GPU has been busy
SCENARIO(program_polls_an_endless_kernel) {
  Buffer<size_t> lengths(std::vector<size_t>{3});
  Buffer<int> which({!fixed}), out(1);
  count_down<<<1, 1>>>(lengths, which, out);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) usleep(1000);
}
