// What the device runtime needs from the GPU, as LLVM's intrinsics.
#pragma once

#include "common/channel.h"

#define EXPORTED_INLINE __attribute__((always_inline))
#define EXPORTED_COLD __attribute__((noinline, cold))

// Set by the runtime before the first kernel of this module runs.
extern Channel *__gpubounds_channel;

static inline uint64_t grid_identity(void) { return (uint64_t)(uint32_t)__nvvm_read_ptx_sreg_gridid() + 1; }

static inline Space space_of(uint64_t address) {
  if (__nvvm_isspacep_shared((void *)address)) return SPACE_SHARED;
  return __nvvm_isspacep_local((void *)address) ? SPACE_LOCAL : SPACE_GLOBAL;
}

// Tells LLVM that a pointer leads to global memory, which spares the generic-address path.
#define IN_GLOBAL_MEMORY(pointer)                                                                            \
  ((__typeof__(pointer))(__attribute__((address_space(1))) char *)(uint64_t)(pointer))

static inline volatile Channel *channel(void) {
  return IN_GLOBAL_MEMORY(*(Channel *volatile *)&__gpubounds_channel);
}
