#include "sight.h"

static bool has_full_sight;
static bool has_captured;
static int open_captures;

bool sees_all_calls(void) { return __atomic_load_n(&has_full_sight, __ATOMIC_RELAXED); }
void note_full_sight(void) { __atomic_store_n(&has_full_sight, true, __ATOMIC_RELAXED); }

void note_capture_begins(void) {
  ++open_captures;
  has_captured = true;
}

void note_capture_ends(void) { open_captures -= open_captures > 0; }
bool any_capture_is_open(void) { return open_captures > 0; }
bool any_capture_has_begun(void) { return has_captured; }

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (sees_all_calls() && !open_captures) return false;
  return driver.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

uint64_t stream_id(CUstream stream) {
  unsigned long long id = 0;
  return is_capturing(stream) || driver.cuStreamGetId(stream, &id) ? NO_STREAM : id;
}
