// The kernels of the generator and the directed tests. They need no CUDA header, and also run on the CPU.
#include "mailbox.h"

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device))

DEVICE int thread_number() {
  return __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
}

KERNEL scale(unsigned *data, int first, int count, unsigned factor) {
  int i = thread_number();
  if (i < count) data[first + i] = data[first + i] * factor + i;
}

// The index comes from memory, so no launch can prove it.
KERNEL gather(unsigned *to, const unsigned *from, int count, unsigned mask) {
  int i = thread_number();
  if (i < count) to[i] = from[i] + from[from[i] & mask];
}

KERNEL follow(unsigned *const *cell, int first, int count, unsigned factor) {
  int i = thread_number();
  if (i < count) (*cell)[first + i] += i * factor;
}

DEVICE __attribute__((noinline)) unsigned descend(const unsigned *value, unsigned depth) {
  unsigned own[2] = {*value + depth, *value * 3};
  return depth ? descend(&own[*value & 1], depth - 1) ^ own[0] : own[1];
}

KERNEL recurse(unsigned *data, int first, int count, unsigned depth) {
  int i = thread_number();
  if (i < count) data[first + i] = descend(&data[first + i], depth % 6);
}

// Only the host can end it. The time limit keeps a call that waits for it from hanging a real GPU.
KERNEL reside(volatile Mailbox *mailbox) {
  const unsigned long long LIMIT_NANOSECONDS = 5000000000;
  unsigned long long start = __nvvm_read_ptx_sreg_globaltimer();
  mailbox->state = RESIDENT_RUNS;
  while (!mailbox->target) {
    __nvvm_nanosleep(1000);
    if (__nvvm_read_ptx_sreg_globaltimer() - start < LIMIT_NANOSECONDS) continue;
    mailbox->state = RESIDENT_GAVE_UP;
    return;
  }
  __nvvm_membar_sys();
  mailbox->target[mailbox->index] = RESIDENT_MARK;
}
