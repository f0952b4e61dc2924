// How much the runtime knows of the program's calls, and so of its stream captures.
#pragma once

#include "driver.h"

// Whether it also hears of the calls that unchecked code makes.
bool sees_all_calls(void);
void note_full_sight(void);

// The caller holds the lock for the rest. A capture counts from before its first call to after its last.
void note_capture_begins(void);
void note_capture_ends(void);
bool any_capture_is_open(void);
bool any_capture_has_begun(void);

// Whether work sent to the stream goes into a graph instead of running.
bool is_capturing(CUstream stream);

// Unlike a handle, it is never used again. A capturing stream has none: asking would end its capture.
#define NO_STREAM UINT64_MAX
uint64_t stream_id(CUstream stream);
