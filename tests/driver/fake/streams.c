// Streams, events and captures.
#include "fake.h"

#include <pthread.h>

struct CUevent_st {
  CUcontext context;
  Work *work;
  CUgraph capture; // If it was last recorded in one.
};

typedef struct {
  CUstream origin;
  CUstreamCaptureMode mode;
  pthread_t thread;
} Capture;

static CUstream *streams;
static Capture *captures;
static _Thread_local CUstreamCaptureMode thread_mode;
static _Thread_local CUstream own_stream;

static void invalidate_if(bool condition) {
  if (condition) fail_test("invalidates a capture");
}

void forbid_in_capture(void) {
  FOR_EACH(capture, thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED ? NULL : captures)
    invalidate_if(pthread_equal(capture->thread, pthread_self())
                      ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                      : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                            thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

void forbid_capture_in(CUcontext context) {
  FOR_EACH(capture, captures)
    invalidate_if(capture->origin->context == context || capture->origin->context->owner == context);
}

// The legacy stream would have to wait for a blocking stream that is being captured.
static bool joins_capture(CUstream stream) {
  FOR_EACH(capture, stream == stream->context->legacy ? captures : NULL)
    if (capture->origin->context == stream->context && !(capture->origin->flags & CU_STREAM_NON_BLOCKING))
      return true;
  return false;
}

CUstream new_stream(CUcontext context, unsigned flags) {
  CUstream stream = keep(sizeof *stream);
  *stream = (struct CUstream_st){.id = new_id(), .context = context, .flags = flags};
  arrput(streams, stream);
  return stream;
}

CUstream stream_of(CUstream handle) {
  if (handle == CU_STREAM_PER_THREAD || (!handle && is_per_thread_call())) {
    if (!own_stream || own_stream->context != current_context())
      own_stream = new_stream(current_context(), CU_STREAM_DEFAULT);
    return own_stream;
  }
  if (!handle || handle == CU_STREAM_LEGACY) return current_context()->legacy;
  if (handle->is_destroyed || !handle->context->references) fail_test("uses a stream that is destroyed");
  return handle;
}

static CUstream uncaptured(CUstream handle) {
  CUstream stream = stream_of(handle);
  invalidate_if(stream->capture || joins_capture(stream));
  return stream;
}

void submit(CUstream stream, Operation operation) {
  if (stream->capture) {
    add_node(stream->capture, operation);
    return;
  }
  if (operation.kind == DO_KERNEL) fit_stack(stream->context->owner, operation.kernel.func);
  enqueue(uncaptured(stream), operation, NULL);
}

API(cuStreamCreate) { *p->phStream = new_stream(current_context(), p->Flags); }
API(cuStreamCreateWithPriority) { *p->phStream = new_stream(current_context(), p->flags); }
API(cuGreenCtxStreamCreate) { *p->phStream = new_stream((CUcontext)p->greenCtx, p->flags); }
API(cuStreamDestroy_v2) { uncaptured(p->hStream)->is_destroyed = true; }
API(cuStreamGetFlags) { *p->flags = stream_of(p->hStream)->flags; }
API(cuStreamGetCtx) { *p->pctx = stream_of(p->hStream)->context; }
API(cuStreamGetGreenCtx) {
  CUcontext context = stream_of(p->hStream)->context;
  *p->phCtx = context->owner == context ? NULL : (CUgreenCtx)context;
}
API(cuStreamGetId) {
  invalidate_if(stream_of(p->hStream)->capture);
  *p->streamId = stream_of(p->hStream)->id;
}
API(cuStreamQuery) {
  forbid_in_capture();
  require(poll_work(end_of_stream(uncaptured(p->hStream))), CUDA_ERROR_NOT_READY);
}
API(cuStreamSynchronize) {
  forbid_in_capture();
  wait_for(end_of_stream(uncaptured(p->hStream)));
}

static CUevent live(CUevent event) {
  require(event, CUDA_ERROR_INVALID_HANDLE);
  if (!event->context || !event->context->references) fail_test("uses an event that is destroyed");
  return event;
}

static Work *work_to_await(CUevent event) {
  forbid_in_capture();
  invalidate_if(live(event)->capture);
  return event->work;
}

API(cuEventCreate) {
  *p->phEvent = keep(sizeof **p->phEvent);
  (*p->phEvent)->context = current_context();
}
API(cuEventDestroy_v2) { live(p->hEvent)->context = NULL; }
API(cuEventQuery) { require(poll_work(work_to_await(p->hEvent)), CUDA_ERROR_NOT_READY); }
API(cuEventSynchronize) { wait_for(work_to_await(p->hEvent)); }
API(cuEventRecord) {
  CUstream stream = stream_of(p->hStream);
  require(live(p->hEvent)->context->owner == stream->context->owner, CUDA_ERROR_INVALID_HANDLE);
  p->hEvent->capture = stream->capture;
  p->hEvent->work = stream->capture ? NULL : enqueue(uncaptured(stream), (Operation){0}, NULL);
}
// Only an event of a capture can bring a stream into it, and the stream can then wait for no other.
API(cuStreamWaitEvent) {
  CUstream stream = stream_of(p->hStream);
  if (live(p->hEvent)->capture && (!stream->capture || stream->capture == p->hEvent->capture))
    stream->capture = p->hEvent->capture;
  else
    enqueue(uncaptured(stream), (Operation){0}, p->hEvent->work);
}

API(cuThreadExchangeStreamCaptureMode) {
  CUstreamCaptureMode before = thread_mode;
  thread_mode = *p->mode;
  *p->mode = before;
}
API(cuStreamIsCapturing) {
  CUstream stream = stream_of(p->hStream);
  require(!joins_capture(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  *p->captureStatus = stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
}
API(cuStreamBeginCapture_v2) {
  CUstream stream = stream_of(p->hStream);
  require(stream != stream->context->legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  stream->capture = new_graph();
  arrput(captures, ((Capture){stream, p->mode, pthread_self()}));
}
API(cuStreamEndCapture) {
  CUstream origin = stream_of(p->hStream);
  ptrdiff_t i = 0;
  while (i < arrlen(captures) && captures[i].origin != origin) ++i;
  require(i < arrlen(captures), CUDA_ERROR_ILLEGAL_STATE);
  arrdelswap(captures, i);
  *p->phGraph = origin->capture;
  FOR_EACH(stream, streams)
    if ((*stream)->capture == *p->phGraph) (*stream)->capture = NULL;
}
