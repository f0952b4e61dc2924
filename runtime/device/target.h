// What the device runtime needs from the GPU, as LLVM's intrinsics.
#pragma once

#include "common/channel.h"

#define INLINED __attribute__((always_inline))
#define COLD __attribute__((noinline, cold, minsize))

// Set by the runtime before the first kernel of this module runs.
extern Channel *__gpubounds_channel;

static inline Space space_of(uint64_t address) {
  if (__nvvm_isspacep_shared((void *)address)) return SPACE_SHARED;
  return __nvvm_isspacep_local((void *)address) ? SPACE_LOCAL : SPACE_GLOBAL;
}

#define IN_GLOBAL_SPACE __attribute__((address_space(1)))
#define IN_LOCAL_SPACE __attribute__((address_space(5)))

// Tells LLVM that a pointer leads to global memory, which spares the generic-address path.
#define IN_GLOBAL_MEMORY(pointer) ((__typeof__(pointer))(IN_GLOBAL_SPACE char *)(uint64_t)(pointer))

static inline Channel *channel(void) { return IN_GLOBAL_MEMORY(__gpubounds_channel); }

// The host may replace the table while a kernel runs, so its address is kept out of the first cache.
static inline const Table *current_table(void) {
  uint64_t table = 0;
  if (__gpubounds_channel)
    __asm__ volatile("ld.global.L1::no_allocate.u64 %0, [%1];"
                     : "=l"(table)
                     : "l"(&__gpubounds_channel->header.table));
  return (const Table *)table;
}
