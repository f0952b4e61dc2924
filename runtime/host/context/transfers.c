#include "transfers.h"

#include "host/driver/threads.h"

#include <sched.h>
#include <string.h>
#include <sys/param.h>

enum { PATIENCE_MILLISECONDS = 500 };

static void note_transfer(Context *context) {
  context->transfers.are_unmarked = context->transfers.are_pending = true;
  context_leave();
}

void send_to_device(Context *context, CUdeviceptr to, const void *from, size_t size) {
  if (!size) return;
  context_enter(context);
  driver.cuMemcpyHtoDAsync(to, from, size, context->stream);
  note_transfer(context);
}

CUdeviceptr allocate_on_device(Context *context, size_t size, size_t zeroed) {
  CUdeviceptr memory = 0;
  context_enter(context);
  if (driver.cuMemAlloc(&memory, size)) memory = 0;
  if (memory && zeroed) driver.cuMemsetD8Async(memory, 0, zeroed, context->stream);
  note_transfer(context);
  return memory;
}

void free_in_own_stream(Context *context, CUdeviceptr block) {
  context_enter(context);
  driver.cuMemFreeAsync(block, context->stream);
  note_transfer(context);
}

// Returns false if there is no event behind the transfers.
static bool mark(Context *context) {
  Transfers *transfers = &context->transfers;
  if (!transfers->last)
    transfers->last = record_event(context, context->stream);
  else if (transfers->are_unmarked)
    record_event_again(context, transfers->last, context->stream);
  transfers->are_unmarked = false;
  return transfers->last;
}

static bool have_finished(Context *context) {
  Transfers *transfers = &context->transfers;
  if (transfers->are_pending && (!mark(context) || event_has_happened(context, transfers->last)))
    transfers->are_pending = transfers->are_stuck = false;
  return !transfers->are_pending;
}

void order_after_transfers(Context *context, CUstream stream) {
  if (!have_finished(context)) driver.cuStreamWaitEvent(stream, context->transfers.last, 0);
}

CUresult lasting_error(Context *context) {
  if (context->is_gone) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  context_enter(context);
  // A stream that is idle answers at once. This also lets pools count what it has freed.
  CUresult result = have_finished(context) ? driver.cuStreamSynchronize(context->stream)
                                           : driver.cuEventQuery(context->transfers.last);
  context_leave();
  return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

bool finish_transfers(Context *context) {
  struct timespec deadline = after_milliseconds(PATIENCE_MILLISECONDS);
  while (!have_finished(context)) {
    if (context->transfers.are_stuck) return false;
    context->transfers.are_stuck = has_passed(deadline);
    sched_yield();
  }
  return !lasting_error(context);
}

// A copy to ordinary memory would not return before it is done.
bool fetch_from_device(Context *context, void *to, CUdeviceptr from, size_t size) {
  if (context->is_gone || context->is_unreachable || !context->staging ||
      (context->transfers.are_stuck && !have_finished(context)))
    return false;
  for (size_t done = 0; done < size; done += STAGING_BYTES) {
    size_t part = MIN(size - done, STAGING_BYTES);
    context_enter(context);
    CUresult result = driver.cuMemcpyDtoHAsync(context->staging, from + done, part, context->stream);
    note_transfer(context);
    if (result || !finish_transfers(context)) return false;
    memcpy((char *)to + done, context->staging, part);
  }
  return true;
}
