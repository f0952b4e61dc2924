// Remembers each context's freed blocks, and holds their memory back for a while so that its address is not
// reused. The caller holds the lock.
#pragma once

#include "blocks.h"
#include "host/context/context.h"

// The memory that padding takes.
uint64_t padding_for(Context *context, uint64_t size);
void count_waste(const Block *block);

// Whether there is room to hold the block back, now that the program frees it in `context`.
bool can_hold(Context *context, const Block *block);

// Marks the block freed. If `stream` is not null, it belongs to `context`, and the free takes effect in its
// order. With `hold`, the quarantine frees the memory later.
void quarantine_add(Context *context, Block *block, const Trace *release, CUstream stream, bool hold);
// Call this for every block that goes.
void quarantine_forget(Block *block);

// Takes an old held block out of the quarantine, if it is due to go and has room for not much more than
// `size`. `stream` is the ID of the stream that allocates from a pool.
Block *recycle_block(Context *context, Source source, uint64_t size, uint64_t flavour, uint64_t stream);

// Gives back the blocks of pools whose frees have taken effect. It waits for no kernel.
void release_pool_blocks(void);

// These wait for the device, and give up the lock meanwhile. The first is for the end of a free that has
// waited.
void trim_quarantine(Context *context);
// For memory that has run out. Returns whether anything was given back.
bool release_held_blocks(void);

uint64_t held_bytes(void);
// The memory that the device would have free besides, if nothing were held.
uint64_t memory_held_on(CUdevice device);
