// What may still be running in a context, as far as the runtime has to know, and the fences that tell kernels
// how far streams have come. None of it waits without a limit. The caller holds the lock.
//
// The table changes at once, while queued kernels may rightly use what it held before. So a change that takes
// something away carries a fence, and kernels report nothing there until the fence has been passed.
#pragma once

#include "context.h"

enum {
  WORK_READS_TABLE = 1,
  WORK_MAY_WAIT = 2, // For the host, or for work that is not even launched yet.
  WORK_IS_UNSEEN = 4,
  WORK_IS_SUSPECT = 8, // Its proof has found that it may leave a slice or a block of a pool.
};

// Call the first before the work is sent to a stream of `home`, and the second afterwards.
void note_work_begins(Context *context, unsigned kinds);
void note_work_sent(Context *context, unsigned kinds, Context *home, CUstream stream);
// From now on, kernels that read the table may be running at any time.
void note_unseen_work(Context *context);
// The kinds of work that may not have ended.
unsigned work_in_flight(Context *context);
// Gives work of these kinds a second to end, and returns whether it has. Work that outlasts that gets no
// more.
bool work_ends_soon(Context *context, unsigned kinds);

// A zeroed one has always been passed.
typedef struct {
  uint16_t timeline;
  uint32_t value;
} Fence;

// Passed once the kernels that read the table and were launched so far have ended.
Fence fence_after_readers(Context *context);
// Takes the value of such a fence.
bool readers_have_passed(Context *context, uint32_t fence);
// Passed once those have ended, or else the stream has come to its present end.
Fence fence_in_stream(Context *context, CUstream stream);

// Whether a change has ever had to be fenced.
bool has_given_fences(Context *context);

// Call this before a kernel that reads the table is sent to a stream of `home`.
void pass_fences(Context *context, const Context *home, CUstream stream);

// The stream's index in the channel's arrays, or zero if there is no room for it.
uint16_t timeline_index(Context *context, CUstream stream);
