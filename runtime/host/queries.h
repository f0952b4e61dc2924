// Keeps the answers to the program's questions about kernels and memory as they would be unchecked.
#pragma once

#include <stdint.h>

// Grows whenever a device may have been given another pool. The caller holds the lock.
uint64_t pool_changes(void);
