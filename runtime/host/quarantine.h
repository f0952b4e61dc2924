// Remembers freed blocks, and holds their memory back for a while so that its address is not reused.
// The caller holds the lock.
#pragma once

#include "blocks.h"
#include "context.h"

// Marks the block freed. `pending` is an event if the free takes effect in stream order, and else null.
// With `hold`, the quarantine frees the memory later.
void quarantine_add(Block *block, const Trace *release, CUevent pending, bool hold);

// Gives up a block that was held beyond the limit, now that another allocation has got another address.
void trim_quarantine(const Context *context);

// Returns whether there were any.
bool release_held_blocks(void);
uint64_t held_bytes(void);

// Takes an old held block out of the quarantine, if it is due to go and has room for not much more than
// `size`. `stream` is the ID of the stream that allocates from a pool.
Block *recycle_block(const Context *context, Source source, uint64_t size, uint64_t flavour, uint64_t stream);

// Shows the device the stream-ordered frees that have taken effect.
void settle_frees(void);
// Waits until this one has.
void await_free(Block *block);

void quarantine_forget(Block *block, const Block *replacement);
