#include "machine.h"

#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

Machine machine;

#define SPECIAL_REGISTER(name, value)                                                                        \
  unsigned register_##name(void) { return value; }                                                           \
  unsigned nvvm_read_ptx_sreg_##name(void) { return value; }
#define SPECIAL_INDEX(name, index)                                                                           \
  SPECIAL_REGISTER(name##_x, (index).x)                                                                      \
  SPECIAL_REGISTER(name##_y, (index).y) SPECIAL_REGISTER(name##_z, (index).z)

SPECIAL_INDEX(tid, machine.thread)
SPECIAL_INDEX(ctaid, machine.block)
SPECIAL_INDEX(ntid, machine.launch.block)
SPECIAL_INDEX(nctaid, machine.launch.grid)
SPECIAL_REGISTER(smid, 0)
SPECIAL_REGISTER(warpid, machine.thread.x / 32)
SPECIAL_REGISTER(laneid, machine.thread.x % 32)
SPECIAL_REGISTER(gridid, machine.grid_number)
SPECIAL_REGISTER(dynamic_smem_size, machine.launch.dynamic_shared)
SPECIAL_REGISTER(total_smem_size, machine.launch.dynamic_shared)

bool nvvm_isspacep_shared(void) { return false; }
bool nvvm_isspacep_local(void) { return false; }
long nvvm_move_i64(long value) { return value; }
void nvvm_membar_gl(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void nvvm_membar_sys(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void nvvm_barrier_cta_sync_aligned_all(void) { (machine.arrive ? machine.arrive : abort)(); }
void nvvm_nanosleep(void) { (machine.sleep ? machine.sleep : abort)(); }

long nvvm_read_ptx_sreg_globaltimer(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

long machine_load(const volatile long *from) { return *from; }
void machine_count(long *counter) { __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }

unsigned machine_lane(void) { return machine.thread.x * 31 % 32; }

unsigned machine_field(unsigned value, unsigned start, unsigned length) {
  value = (start & 0xff) < 32 ? value >> (start & 0xff) : 0;
  return (length & 0xff) < 32 ? value & ((1U << (length & 0xff)) - 1) : value;
}
