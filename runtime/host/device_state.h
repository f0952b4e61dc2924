// Keeps what device code reads, the channel and the table, up to date. The caller holds the lock.
#pragma once

#include "context.h"

// Lets the module's kernels record faults. It does nothing for a module that is not checked.
void connect_module(Context *context, CUmodule module);

// Call this before a kernel whose stack depth the compiler could not know.
void make_room_on_stack(Context *context);

// Call this before a kernel that looks pointers up.
void publish_table(Context *context);

// Keeps the changes so far from the kernels that are already queued: the next table waits for them.
void hold_next_table(void);

void invalidate_tables(AddressRange addresses);

// Call this when none of the context's kernels is running.
void note_idle(Context *context);

// How often any context's table has got a new address.
uint64_t table_moves(void);
