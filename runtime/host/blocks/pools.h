// What the program's memory pools would count without padding and held blocks. The caller holds the lock.
#pragma once

#include "blocks.h"

// Call these when the program gets a block from a pool, and when it has it no longer.
void count_in_pool(const Block *block);
void discount_in_pool(const Block *block);

// The bytes that the driver counts as used, and the program does not.
uint64_t pool_excess(const void *pool);
uint64_t pool_peak(const void *pool);
void reset_pool_peak(const void *pool);
void forget_pool(const void *pool);

// Grows whenever a device may have been given another pool.
uint64_t pool_changes(void);
void note_pool_change(void);
