// Keeps each context's table on the device up to date. None of it waits for kernels without a limit. The
// caller holds the lock.
#pragma once

#include "blocks.h"
#include "host/context/context.h"

void invalidate_tables(AddressRange addresses);

// Call this before a kernel that looks pointers up. Returns false if there is no room for the table.
bool publish_table(Context *context);

// Call this when there is new memory, which the program may hand to a kernel that has been launched already.
// Memory that is only valid in stream order can reach no kernel but one that polls.
void publish_to_running_kernels(bool is_stream_ordered);

// Call these before a block is freed, and before it takes the place of others with other bounds. If `stream`
// is not null, it belongs to `home`, and the change takes effect in its order.
void fence_free(Block *block, Context *home, CUstream stream);
void fence_reshaping(Block *block, Context *home, CUstream stream);

// How often the context's table has got a new address.
uint64_t table_moves(Context *context);

void free_table_image(Context *context);
