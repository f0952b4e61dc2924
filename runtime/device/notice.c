// A module that is loaded by itself may be run by a program that has no runtime. It must not seem checked
// then.
#include "target.h"

int vprintf(const char *format, void *arguments);

static uint32_t has_spoken;

COLD void __gpubounds_tell_of_missing_runtime(void) {
  if (!*(volatile uint32_t *)&has_spoken && !__atomic_exchange_n(&has_spoken, true, __ATOMIC_RELAXED))
    vprintf("========= gpubounds cannot check this module's kernels, since its runtime did not see them "
            "launched. Start the program with `gpubounds run`.\n",
            0);
}

INLINED void __gpubounds_expect_runtime(void) {
  if (!__gpubounds_channel) __gpubounds_tell_of_missing_runtime();
}
