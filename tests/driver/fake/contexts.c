// Devices; primary, created and green contexts; peer access.
#include "fake.h"

enum { STACK_DEPTH = 16 };

typedef void cuCtxSynchronize_params;

static struct CUctx_st primaries[DEVICE_LIMIT];
static _Thread_local CUcontext stack[STACK_DEPTH]; // The first stays null.
static _Thread_local int top;

static int device_count(void) {
  const char *count = getenv("FAKE_CUDA_DEVICES");
  return count ? (int)strtol(count, NULL, 10) : 1;
}

CUdevice checked_device(CUdevice device) {
  require(device >= 0 && device < device_count() && device < DEVICE_LIMIT, CUDA_ERROR_INVALID_DEVICE);
  return device;
}

CUcontext current_context_or_null(void) { return stack[top]; }

static CUcontext given_or_current(CUcontext context) {
  if (!context) context = stack[top];
  require(context, CUDA_ERROR_INVALID_CONTEXT);
  require(context->references, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return context;
}

CUcontext current_context(void) { return given_or_current(NULL); }

bool can_reach(CUcontext context, CUcontext owner) {
  FOR_EACH(peer, context->owner->peers)
    if (*peer == owner) return true;
  return context->device == owner->device;
}

static CUcontext start(CUcontext context, CUdevice device) {
  *context =
      (struct CUctx_st){.id = new_id(),
                        .device = checked_device(device),
                        .owner = context,
                        .references = 1,
                        .limits = {[CU_LIMIT_STACK_SIZE] = 1024, [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20},
                        .legacy = new_stream(context, CU_STREAM_DEFAULT)};
  return context;
}

static CUcontext retain_primary(CUdevice device) {
  CUcontext context = &primaries[checked_device(device)];
  return context->references++ ? context : start(context, device);
}

static void release(CUcontext context) {
  require(context && context->references, CUDA_ERROR_INVALID_CONTEXT);
  if (--context->references) return;
  wait_for_context(context);
  free_memory_of(context);
  arrfree(context->peers);
}

static void push(CUcontext context) {
  if (top + 1 == STACK_DEPTH) fail_test("pushes more contexts than are popped");
  stack[++top] = context;
}

static void synchronize(CUcontext context) {
  forbid_capture_in(context);
  wait_for_context(context);
}

API(cuDeviceGetCount) { *p->count = device_count(); }
API(cuDeviceGet) { *p->device = checked_device(p->ordinal); }
API(cuDeviceTotalMem_v2) { *p->bytes = FAKE_MEMORY_SIZE; }
API(cuDeviceCanAccessPeer) { *p->canAccessPeer = checked_device(p->dev) != checked_device(p->peerDev); }

API(cuDeviceGetAttribute) {
  static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
      [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,  [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 16,
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,  [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
      [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1, [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1};
  require(p->attrib < CU_DEVICE_ATTRIBUTE_MAX, CUDA_ERROR_INVALID_VALUE);
  *p->pi = values[p->attrib];
}

API(cuDevicePrimaryCtxRetain) { *p->pctx = retain_primary(p->dev); }
API(cuDevicePrimaryCtxRelease_v2) { release(&primaries[checked_device(p->dev)]); }
API(cuDevicePrimaryCtxGetState) {
  *p->flags = 0;
  *p->active = primaries[checked_device(p->dev)].references > 0;
}

API(cuCtxCreate_v4) { push(*p->pctx = start(keep(sizeof **p->pctx), p->dev)); }
API(cuCtxDestroy_v2) {
  release(p->ctx);
  top -= stack[top] == p->ctx;
}

API(cuCtxGetCurrent) { *p->pctx = stack[top]; }
API(cuCtxPushCurrent_v2) {
  require(p->ctx, CUDA_ERROR_INVALID_VALUE);
  push(given_or_current(p->ctx));
}
API(cuCtxPopCurrent_v2) {
  require(top, CUDA_ERROR_INVALID_CONTEXT);
  if (p->pctx) *p->pctx = stack[top];
  --top;
}
API(cuCtxSetCurrent) {
  top -= top > 0;
  if (p->ctx) push(p->ctx);
}

API(cuCtxGetDevice) { *p->device = current_context()->device; }
API(cuCtxGetId) { *p->ctxId = given_or_current(p->ctx)->id; }
API(cuCtxSynchronize) { synchronize(current_context()); }
API(cuCtxGetLimit) { *p->pvalue = current_context()->owner->limits[p->limit]; }
API(cuCtxSetLimit) {
  forbid_in_capture();
  if (p->limit == CU_LIMIT_STACK_SIZE) wait_for_context(current_context()->owner);
  current_context()->owner->limits[p->limit] = p->value;
}

API(cuCtxEnablePeerAccess) {
  CUcontext context = current_context()->owner;
  CUcontext peer = given_or_current(p->peerContext)->owner;
  require(peer->device != context->device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  require(!can_reach(context, peer), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  arrput(context->peers, peer);
}
API(cuCtxDisablePeerAccess) {
  CUcontext *peers = current_context()->owner->peers;
  ptrdiff_t i = 0;
  while (i < arrlen(peers) && peers[i] != p->peerContext) ++i;
  require(i < arrlen(peers), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  arrdelswap(peers, i);
}

API(cuDeviceGetDevResource) { *p->resource = (CUdevResource){.type = p->type, .sm.smCount = 16}; }
API(cuDevSmResourceSplitByCount) { *p->result = *p->input; }
API(cuDevResourceGenerateDesc) { *p->phDesc = keep(1); }
API(cuCtxFromGreenCtx) { *p->pContext = (CUcontext)p->hCtx; }
API(cuGreenCtxCreate) {
  CUcontext context = start(keep(sizeof *context), p->dev);
  context->owner = retain_primary(p->dev);
  *p->phCtx = (CUgreenCtx)context;
}
API(cuGreenCtxDestroy) {
  release((CUcontext)p->hCtx);
  release(((CUcontext)p->hCtx)->owner);
}
