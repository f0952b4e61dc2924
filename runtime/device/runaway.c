// Ends threads that a dropped access keeps in a loop.
#include "target.h"

// Tells the kernel's other threads of a fault that is not recorded yet, since they may be waiting on it.
EXPORTED_INLINE void __gpubounds_announce_fault(void) {
  if (__gpubounds_channel) channel()->faulted_grid = grid_identity();
}

EXPORTED_INLINE bool __gpubounds_kernel_has_faulted(void) {
  volatile Channel *own = channel();
  return own && own->faulted_grid == grid_identity();
}

// Barriers count a thread that has exited as arrived, so the rest of its block goes on.
EXPORTED_INLINE void __gpubounds_abandon_thread(void) {
  *(volatile uint32_t *)&__gpubounds_channel->header.log->abandoned = true;
  __nvvm_exit();
}

// A fault implies a channel, but the compilers cannot tell that this never returns.
EXPORTED_COLD void __gpubounds_abandon_thread_unseen(void) {
  if (channel()) __gpubounds_abandon_thread();
}
