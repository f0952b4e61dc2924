#include "context.h"

#include "common/array.h"
#include "host/driver/sight.h"

#include <stdlib.h>

typedef struct {
  unsigned long long id;
  Context *context;
} Alias;

static Context **contexts;
static Context **living;
static Alias *aliases;
static void (*announce)(Context *context);
static _Thread_local CUstreamCaptureMode capture_mode;
static _Thread_local unsigned nesting;

Context **all_contexts(void) { return contexts; }
Context **living_contexts(void) { return living; }
void observe_contexts(void (*on_new)(Context *context)) { announce = on_new; }

void forget_contexts(void) {
  contexts = living = NULL;
  aliases = NULL;
}

void *allocate_zeroed(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) abort();
  return memory;
}

static void enter_handle(CUcontext handle) {
  if (!nesting++) {
    capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&capture_mode);
  }
  driver.cuCtxPushCurrent(handle);
}

void context_enter(const Context *context) { enter_handle(context->handle); }

void context_leave(void) {
  driver.cuCtxPopCurrent(&(CUcontext){0});
  if (!--nesting) driver.cuThreadExchangeStreamCaptureMode(&capture_mode);
}

bool this_thread_is_in_context(void) { return nesting; }

size_t free_memory(const Context *context) {
  size_t available = 0;
  context_enter(context);
  driver.cuMemGetInfo(&available, &(size_t){0});
  context_leave();
  return available;
}

void context_is_gone(Context *context) {
  context->is_gone = true;
  for (ptrdiff_t i = arrlen(living) - 1; i >= 0; --i)
    if (living[i] == context) arrdel(living, i);
  for (ptrdiff_t i = arrlen(aliases) - 1; i >= 0; --i)
    if (aliases[i].context == context) arrdel(aliases, i);
}

static uint64_t unused_bit(void) {
  uint64_t used = 0;
  FOR_EACH(other, living) used |= (*other)->bit;
  return ~used & (used + 1);
}

// The handle is current.
static Context *add_context(CUcontext handle, unsigned long long id, CUdevice device, CUstream stream) {
  for (ptrdiff_t i = arrlen(living) - 1; i >= 0; --i)
    if (living[i]->handle == handle) context_is_gone(living[i]);
  Context *context = allocate_zeroed(sizeof *context);
  int reads_pageable_memory = 0;
  *context = (Context){.handle = handle, .id = id, .bit = unused_bit(), .device = device, .stream = stream};
  driver.cuDeviceTotalMem(&context->memory_size, device);
  driver.cuDeviceGetAttribute(&reads_pageable_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
  context->reads_pageable_memory = reads_pageable_memory;

  arrput(contexts, context);
  arrput(living, context);
  return context;
}

static Context *primary_context(CUdevice device) {
  CUcontext handle = NULL;
  if (driver.cuDevicePrimaryCtxRetain(&handle, device)) return NULL;
  Context *context = context_of_handle(handle);
  driver.cuDevicePrimaryCtxRelease(device);
  return context;
}

static Context *meet_context(CUcontext handle, unsigned long long id) {
  CUgreenCtx green = NULL;
  CUdevice device = 0;
  enter_handle(handle);
  driver.cuCtxGetDevice(&device);
  // Asking about the default stream would end a blocking stream's capture.
  CUstream stream = NULL;
  if (!driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING)) driver.cuStreamGetGreenCtx(stream, &green);
  if (green) driver.cuStreamDestroy(stream);
  Context *context = green ? primary_context(device) : add_context(handle, id, device, stream);
  context_leave();
  if (context) arrput(aliases, ((Alias){id, context}));
  if (!green && announce) announce(context);
  return context;
}

Context *context_of_handle(CUcontext handle) {
  unsigned long long id = 0;
  if (!handle || driver.cuCtxGetId(handle, &id)) return NULL;
  FOR_EACH(alias, aliases)
    if (alias->id == id) return alias->context;
  return meet_context(handle, id);
}

Context *current_context(void) {
  CUcontext handle = NULL;
  return driver_load() && !driver.cuCtxGetCurrent(&handle) ? context_of_handle(handle) : NULL;
}

Context *context_of_stream(CUstream stream) {
  CUcontext handle = NULL;
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return current_context();
  return driver.cuStreamGetCtx(stream, &handle) ? NULL : context_of_handle(handle);
}

bool record_event_again(Context *context, CUevent event, CUstream stream) {
  return !context->is_gone && !driver.cuEventRecord(event, stream);
}

CUevent record_event(Context *context, CUstream stream) {
  CUevent event = arrlen(context->spare_events) ? arrpop(context->spare_events) : NULL;
  if (!event) {
    context_enter(context);
    driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    context_leave();
  }
  if (!event || record_event_again(context, event, stream)) return event;
  release_event(context, event);
  return NULL;
}

bool event_has_happened(const Context *context, CUevent event) {
  if (context->is_gone) return true;
  bool needs_care = any_capture_is_open() || !sees_all_calls();
  if (needs_care) context_enter(context);
  bool has_happened = driver.cuEventQuery(event) != CUDA_ERROR_NOT_READY;
  if (needs_care) context_leave();
  return has_happened;
}

void release_event(Context *context, CUevent event) { arrput(context->spare_events, event); }
