// Follows the order between streams, to find a cudaFreeAsync that does not wait for a kernel on another
// stream. Order that it cannot follow is assumed to exist. The caller holds the lock.
#pragma once

#include "blocks.h"
#include "call.h"
#include "common/plan.h"
#include "context.h"

// A kernel that accesses a block from a pool has been sent to `stream`.
void note_use(Block *block, CUstream stream, const PlanRoot *root, const Trace *launch);
void report_unordered_uses(Call *free_call, Block *block, CUstream stream);
void forget_uses(Block *block);

void note_stream_work(CUstream stream);
void note_stream_synchronized(CUstream stream);
void note_context_synchronized(Context *context);

bool any_capture_is_open(void);
