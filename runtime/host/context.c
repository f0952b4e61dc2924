#include "context.h"

#include "common/array.h"
#include "lifecycle.h"
#include "observer.h"
#include "ordering.h"
#include "watchdog.h"

#include <stdlib.h>

static Context **contexts;
static _Thread_local CUstreamCaptureMode capture_mode;
static _Thread_local unsigned nesting;

Context **all_contexts(void) { return contexts; }
void forget_contexts(void) { contexts = NULL; }

void context_enter(Context *context) {
  if (!nesting++) {
    capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&capture_mode);
  }
  driver.cuCtxPushCurrent(context->handle);
  if (!context->stream) driver.cuStreamCreate(&context->stream, CU_STREAM_NON_BLOCKING);
}

void context_leave(void) {
  driver.cuCtxPopCurrent(&(CUcontext){0});
  if (!--nesting) driver.cuThreadExchangeStreamCaptureMode(&capture_mode);
}

static Context *add_context(CUcontext handle, unsigned long long id) {
  Context *context = calloc(1, sizeof *context);
  if (!context) abort();
  int reads_pageable_memory = 0;
  *context = (Context){.handle = handle, .id = id};
  driver.cuCtxGetDevice(&context->device);
  driver.cuDeviceTotalMem(&context->memory_size, context->device);
  driver.cuDeviceGetAttribute(&reads_pageable_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                              context->device);
  context->reads_pageable_memory = reads_pageable_memory;
  FOR_EACH(other, contexts) (*other)->is_gone |= (*other)->handle == handle;
  arrput(contexts, context);
  context_enter(context); // This creates the stream, which would otherwise delay the first launch.
  context_leave();
  watch_for_exit();
  keep_watch();
  return context;
}

Context *current_context(void) {
  CUcontext handle = NULL;
  unsigned long long id = 0;
  if (!driver_load() || driver.cuCtxGetCurrent(&handle) || !handle || driver.cuCtxGetId(handle, &id))
    return NULL;
  for (ptrdiff_t i = arrlen(contexts) - 1; i >= 0; --i)
    if (contexts[i]->id == id && !contexts[i]->is_gone) return contexts[i];
  return add_context(handle, id);
}

static bool finish(Context *context, CUresult result) {
  bool succeeded = !result && !driver.cuStreamSynchronize(context->stream);
  context_leave();
  return succeeded;
}

bool copy_to_device(Context *context, CUdeviceptr to, const void *from, size_t size) {
  context_enter(context);
  return finish(context, driver.cuMemcpyHtoDAsync(to, from, size, context->stream));
}

bool copy_from_device(Context *context, void *to, CUdeviceptr from, size_t size) {
  if (context->is_gone) return false;
  context_enter(context);
  return finish(context, driver.cuMemcpyDtoHAsync(to, from, size, context->stream));
}

CUdeviceptr allocate_on_device(Context *context, size_t size) {
  CUdeviceptr memory = 0;
  context_enter(context);
  CUresult result = driver.cuMemAlloc(&memory, size);
  return finish(context, result ? result : driver.cuMemsetD8Async(memory, 0, size, context->stream)) ? memory
                                                                                                     : 0;
}

CUevent record_event(Context *context, CUstream stream) {
  CUevent event = arrlen(context->spare_events) ? arrpop(context->spare_events) : NULL;
  if (!event) driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  return event && !driver.cuEventRecord(event, stream) ? event : NULL;
}

bool event_has_happened(Context *context, CUevent event) {
  bool needs_care = any_capture_is_open() || !observer_is_active();
  if (needs_care) context_enter(context);
  bool has_happened = driver.cuEventQuery(event) != CUDA_ERROR_NOT_READY;
  if (needs_care) context_leave();
  return has_happened;
}
