// Follows the calls that order streams, wait for them, or capture them.
#include "hooks.h"
#include "host/context/progress.h"
#include "host/context/waits.h"
#include "host/driver/sight.h"
#include "host/ordering/ordering.h"

// A hook's variant is the position of the stream.
static CUstream stream_argument(const Call *call) {
  return stream_of(call, HANDLE_ARGUMENT(call, call->hooks->variant));
}

static void after_record(Call *call) { note_event_recorded(HANDLE_ARGUMENT(call, 0), stream_argument(call)); }
static void after_wait(Call *call) { note_event_awaited(HANDLE_ARGUMENT(call, 1), stream_argument(call)); }
static void after_event_finished(Call *call) { note_event_finished(HANDLE_ARGUMENT(call, 0)); }
static void after_stream_finished(Call *call) { note_stream_synchronized(stream_argument(call)); }

static void after_unknown_order(Call *call) {
  (void)call;
  assume_all_finished();
}

// The stream may now be held up until the host has done something more.
static void after_host_dependency(Call *call) {
  CUstream stream = stream_argument(call);
  Context *context = context_of_stream(stream);
  assume_all_finished();
  if (!context || is_capturing(stream)) return;
  note_work_begins(context, WORK_MAY_WAIT);
  note_work_sent(context, WORK_MAY_WAIT, context, stream);
}

static void before_capture(Call *call) {
  (void)call;
  if (!any_capture_has_begun()) let_waits_begin();
  note_capture_begins();
}

static void after_failed_capture(Call *call) {
  (void)call;
  note_capture_ends();
}

static void after_capture_ends(Call *call) {
  if (call->result != CUDA_ERROR_ILLEGAL_STATE && !is_capturing(stream_argument(call))) note_capture_ends();
}

const Hooks stream_hooks[] = {
    BOTH_APIS("EventRecord", .after = after_record, .variant = 1),
    BOTH_APIS("EventRecordWithFlags", .after = after_record, .variant = 1),
    BOTH_APIS("StreamWaitEvent", .after = after_wait),
    BOTH_APIS("EventSynchronize", .after = after_event_finished, .flags = HOOK_WAITS),
    BOTH_APIS("EventQuery", .after = after_event_finished, .flags = HOOK_WAITS),
    BOTH_APIS("StreamSynchronize", .after = after_stream_finished, .flags = HOOK_WAITS),
    BOTH_APIS("StreamQuery", .after = after_stream_finished, .flags = HOOK_WAITS),
    BOTH_APIS("EventElapsedTime", .after = after_unknown_order),
    BOTH_APIS("LaunchHostFunc", .after = after_host_dependency),
    BOTH_APIS("StreamAddCallback", .after = after_host_dependency),
    BOTH_APIS("WaitExternalSemaphoresAsync", .after = after_host_dependency, .variant = 3),
    BOTH_APIS("SignalExternalSemaphoresAsync", .after = after_unknown_order),
    {"cuStreamWaitValue32", .after = after_host_dependency},
    {"cuStreamWaitValue64", .after = after_host_dependency},
    {"cuStreamBatchMemOp", .after = after_host_dependency},
    BOTH_APIS("StreamBeginCapture", .before = before_capture, .after_failure = after_failed_capture),
    BOTH_APIS("StreamBeginCaptureToGraph", .before = before_capture, .after_failure = after_failed_capture),
    BOTH_APIS("StreamEndCapture", .after = after_capture_ends, .after_failure = after_capture_ends),
    {"cudaDeviceSynchronize", .after = after_unknown_order, .flags = HOOK_WAITS},
    {"cudaThreadSynchronize", .after = after_unknown_order, .flags = HOOK_WAITS},
    {"cuCtxSynchronize", .after = after_unknown_order, .flags = HOOK_WAITS},
    {"cuCtxWaitEvent", .after = after_unknown_order},
    {"cuCtxRecordEvent", .after = after_unknown_order},
    {"cuGreenCtxWaitEvent", .after = after_unknown_order},
    {"cuGreenCtxRecordEvent", .after = after_unknown_order},
    // These touch no block, but may wait.
    {"cudaMemcpyArrayToArray", .after = after_unknown_order, .flags = HOOK_WAITS},
    {"cudaMemcpy2DArrayToArray", .after = after_unknown_order, .flags = HOOK_WAITS},
    {"cuMemcpyAtoA", .after = after_unknown_order, .flags = HOOK_WAITS},
    {0},
};
