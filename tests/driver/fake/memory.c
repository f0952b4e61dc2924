// Allocation, pools, and what can be asked about a pointer.
#include "blocks.h"

static struct CUmemPoolHandle_st default_pools[DEVICE_LIMIT] = {
    {.device = 0}, {.device = 1}, {.device = 2}, {.device = 3}};

static Block owned(Kind kind, CUdeviceptr start, size_t size, CUcontext context) {
  return (Block){
      .start = start, .size = size, .kind = kind, .device = context->device, .context = context->owner};
}

static CUdeviceptr allocate(Kind kind, size_t size) {
  forbid_in_capture();
  return place_block(owned(kind, 0, size, current_context()));
}

static Block *block_to_free(CUdeviceptr start, Kind first, Kind last) {
  Block *block = block_at(start);
  require(block && block->start == start && block->kind >= first && block->kind <= last && !block->freed_on,
          CUDA_ERROR_INVALID_VALUE);
  return block;
}

static void free_now(CUdeviceptr start, Kind first, Kind last) {
  forbid_in_capture();
  if (!start) return;
  CUcontext context = block_to_free(start, first, last)->context;
  if (context) wait_for_context(context);
  remove_block(block_to_free(start, first, last));
}

void finish_free(CUdeviceptr start, uint64_t id) {
  Block *block = block_at(start);
  if (block && block->id == id) remove_block(block);
}

void free_memory_of(CUcontext context) {
  for (ptrdiff_t i = arrlen(blocks) - 1; i >= 0; --i)
    if (blocks[i].context == context) remove_block(&blocks[i]);
}

void add_variable(CUdeviceptr start, size_t size, CUcontext context) {
  if (!block_at(start)) add_block(owned(VARIABLE, start, size, context));
}

size_t fake_bytes_in_use(CUdevice device) {
  size_t bytes = 0;
  lock();
  run_all_work();
  FOR_EACH(block, blocks)
    if (block->kind <= POOL && block->device == device) bytes += block->size;
  unlock();
  return bytes;
}

API(cuMemAlloc_v2) { *p->dptr = allocate(DEVICE, p->bytesize); }
API(cuMemAllocManaged) { *p->dptr = allocate(MANAGED, p->bytesize); }
API(cuMemAllocHost_v2) { *p->pp = (void *)allocate(PINNED, p->bytesize); }
API(cuMemHostAlloc) { *p->pp = (void *)allocate(PINNED, p->bytesize); }
API(cuMemAllocPitch_v2) {
  *p->pPitch = (p->WidthInBytes + 511) / 512 * 512;
  *p->dptr = allocate(DEVICE, *p->pPitch * p->Height);
}
API(cuMemHostRegister_v2) {
  forbid_in_capture();
  require(!block_at((CUdeviceptr)p->p), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  add_block(owned(REGISTERED, (CUdeviceptr)p->p, p->bytesize, current_context()));
}
API(cuMemFree_v2) { free_now(p->dptr, DEVICE, MANAGED); }
API(cuMemFreeHost) { free_now((CUdeviceptr)p->p, PINNED, PINNED); }
API(cuMemHostUnregister) { free_now((CUdeviceptr)p->p, REGISTERED, REGISTERED); }
API(cuMemGetInfo_v2) {
  *p->free = free_bytes(current_context()->device);
  *p->total = FAKE_MEMORY_SIZE;
}

static CUstream stream_for_memory(CUstream handle) {
  if (stream_of(handle)->capture) fail_test("is not implemented in a capture");
  forbid_in_capture();
  return stream_of(handle);
}

// The stream that frees a block can have it again before it has come to the free.
static CUdeviceptr allocate_from(CUmemoryPool pool, size_t size, CUstream stream) {
  FOR_EACH(block, blocks) {
    if (block->pool != pool || block->freed_on != stream || size > block->span || size < block->span / 4)
      continue;
    block->size = size;
    block->id = new_id();
    block->freed_on = NULL;
    return block->start;
  }
  return size ? place_block((Block){.size = size, .kind = POOL, .device = pool->device, .pool = pool}) : 0;
}

API(cuMemAllocFromPoolAsync) {
  *p->dptr = allocate_from(p->pool, p->bytesize, stream_for_memory(p->hStream));
}
API(cuMemAllocAsync) {
  CUstream stream = stream_for_memory(p->hStream);
  *p->dptr = allocate_from(&default_pools[stream->context->device], p->bytesize, stream);
}
API(cuMemFreeAsync) {
  CUstream stream = stream_for_memory(p->hStream);
  Block *block = block_to_free(p->dptr, DEVICE, POOL);
  block->freed_on = stream;
  submit(stream, (Operation){.kind = DO_FREE, .to = p->dptr, .value = block->id});
}

API(cuDeviceGetDefaultMemPool) { *p->pool_out = &default_pools[checked_device(p->dev)]; }
API(cuDeviceGetMemPool) { *p->pool = &default_pools[checked_device(p->dev)]; }
API(cuMemPoolCreate) {
  *p->pool = keep(sizeof **p->pool);
  (*p->pool)->device = checked_device(p->poolProps->location.id);
}
API(cuMemPoolDestroy) {}
API(cuMemPoolTrimTo) {} // Pools give their pages back at once.
API(cuMemPoolSetAccess) {
  for (size_t i = 0; i < p->count; ++i)
    p->pool->is_open_to[checked_device(p->map[i].location.id)] = p->map[i].flags;
}
API(cuMemPoolGetAttribute) {
  if (p->attr != CU_MEMPOOL_ATTR_USED_MEM_CURRENT) fail_test("is not implemented for this attribute");
  *(uint64_t *)p->value = 0;
  FOR_EACH(block, blocks)
    if (block->pool == p->pool && !block->freed_on) *(uint64_t *)p->value += block->size;
}

static bool is_accessible(const Block *block) {
  CUcontext context = current_context_or_null();
  if (!context) return false;
  if (block->pool) return block->device == context->device || block->pool->is_open_to[context->device];
  return (block->kind >= MANAGED && block->kind <= REGISTERED) || can_reach(context, block->context);
}

// An unknown pointer has null attributes.
static void answer(CUpointer_attribute attribute, void *to, CUdeviceptr pointer) {
  const Block *found = block_at(pointer);
  Block block = found ? *found : (Block){.device = CU_DEVICE_INVALID};
  bool is_host = block.kind == PINNED || block.kind == REGISTERED;
  bool is_open = found && is_accessible(found);
  uint64_t *wide = to;
  int *narrow = to;
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT: *wide = (uintptr_t)block.context; break;
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *wide = (uintptr_t)block.pool; break;
  case CU_POINTER_ATTRIBUTE_BUFFER_ID: *wide = block.id; break;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *wide = block.start; break;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *wide = block.size; break;
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *wide = is_open ? pointer : 0; break;
  case CU_POINTER_ATTRIBUTE_HOST_POINTER: *wide = is_host || block.kind == MANAGED ? pointer : 0; break;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED: *narrow = block.kind == MANAGED; break;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *narrow = block.device; break;
  case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    *narrow = is_open ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0;
    break;
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    *narrow = is_host ? CU_MEMORYTYPE_HOST : found ? CU_MEMORYTYPE_DEVICE : 0;
    break;
  default: fail_test("is not implemented for this attribute");
  }
}

API(cuPointerGetAttributes) {
  for (unsigned i = 0; i < p->numAttributes; ++i) answer(p->attributes[i], p->data[i], p->ptr);
}
API(cuPointerGetAttribute) {
  const Block *block = block_at(p->ptr);
  require(block && (p->attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER || is_accessible(block)),
          CUDA_ERROR_INVALID_VALUE);
  answer(p->attribute, p->data, p->ptr);
}
API(cuMemGetAddressRange_v2) {
  const Block *block = block_at(p->dptr);
  require(block, CUDA_ERROR_NOT_FOUND);
  if (p->pbase) *p->pbase = block->start;
  if (p->psize) *p->psize = block->size;
}
API(cuMemHostGetDevicePointer_v2) {
  require(block_at((CUdeviceptr)p->p), CUDA_ERROR_INVALID_VALUE);
  *p->pdptr = (CUdeviceptr)p->p;
}
