// Follows the order between streams, to find a cudaFreeAsync that does not wait for a kernel on another
// stream. Order that it cannot follow is assumed to exist. Events order streams across contexts, so there is
// one such order for the process. The caller holds the lock.
#pragma once

#include "common/plan.h"
#include "host/blocks/blocks.h"
#include "host/driver/driver.h"

// A kernel that accesses a block from a pool has been sent to `stream`.
void note_use(Block *block, CUstream stream, const PlanRoot *root, const Trace *launch);
void report_unordered_uses(Block *block, CUstream stream, const Trace *release);
void forget_uses(Block *block);

// Whether any such kernel may not have ended.
bool is_following_streams(void);

void note_stream_work(CUstream stream);
void note_stream_synchronized(CUstream stream);
void note_event_recorded(CUevent event, CUstream stream);
void note_event_awaited(CUevent event, CUstream stream);
void note_event_finished(CUevent event);
void assume_all_finished(void);
