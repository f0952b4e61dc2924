// Only Blackwell's first family has this instruction.
__global__ void fence(int *out) {
#if __CUDA_ARCH_FAMILY_SPECIFIC__ / 100 == 10
  asm volatile("tcgen05.fence::before_thread_sync;");
#endif
  out[threadIdx.x] = 1;
}

#if !defined(__CUDA_ARCH__) && defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
#error The host has no family.
#endif
