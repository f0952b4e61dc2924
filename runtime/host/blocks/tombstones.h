// A tombstone is a freed block whose memory the driver has back. The driver may reuse its address for memory
// that the runtime never hears of, such as the variables of a module. So the runtime reserves the address
// where it can, and else shows the tombstone to the device only until the next module may load. The caller
// holds the lock.
#pragma once

#include "blocks.h"

// Call this once the driver has freed the block.
void erect_tombstone(Block *block);
// Call this for every freed block that goes.
void clear_tombstone(Block *block);

// Call this after a module may have been loaded.
void hide_tombstones(void);
// Call this when the driver has just said that nothing lies there.
void show_tombstone(Block *block);

// The program has given these addresses back to the driver. With a null `pool`, that is all of them.
void forget_tombstones(uint64_t start, uint64_t end, const void *pool);
