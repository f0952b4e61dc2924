// Copies and memsets.
#include "blocks.h"

// Returns whether the range is pageable host memory.
static bool check_range(CUdeviceptr start, size_t size) {
  const Block *block = block_at(start);
  require(block ? size <= block->start + block->size - start : start && !is_driver_address(start),
          CUDA_ERROR_INVALID_VALUE);
  return !block;
}

// Pageable memory is read before the call returns, and written before it does.
static void copy(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle, bool waits) {
  CUstream stream = stream_of(handle);
  if (!size) return;
  waits |= check_range(to, size) && !stream->capture;
  if (check_range(from, size) && !stream->capture) from = (CUdeviceptr)memcpy(keep(size), (void *)from, size);
  submit(stream, (Operation){.kind = DO_COPY, .to = to, .from = from, .size = size});
  if (waits) wait_for(stream->last);
}

static void set(CUdeviceptr to, unsigned value, unsigned element, size_t count, CUstream handle) {
  if (!count) return;
  require(!check_range(to, count * element) && to % element == 0, CUDA_ERROR_INVALID_VALUE);
  submit(stream_of(handle),
         (Operation){.kind = DO_SET, .to = to, .size = count * element, .value = value, .element = element});
}

API(cuMemcpy) { copy(p->dst, p->src, p->ByteCount, NULL, true); }
API(cuMemcpyAsync) { copy(p->dst, p->src, p->ByteCount, p->hStream, false); }
API(cuMemcpyHtoD_v2) { copy(p->dstDevice, (CUdeviceptr)p->srcHost, p->ByteCount, NULL, true); }
API(cuMemcpyDtoH_v2) { copy((CUdeviceptr)p->dstHost, p->srcDevice, p->ByteCount, NULL, true); }
API(cuMemcpyHtoDAsync_v2) { copy(p->dstDevice, (CUdeviceptr)p->srcHost, p->ByteCount, p->hStream, false); }
API(cuMemcpyDtoHAsync_v2) { copy((CUdeviceptr)p->dstHost, p->srcDevice, p->ByteCount, p->hStream, false); }
API(cuMemcpyDtoDAsync_v2) { copy(p->dstDevice, p->srcDevice, p->ByteCount, p->hStream, false); }
API(cuMemsetD8Async) { set(p->dstDevice, p->uc, 1, p->N, p->hStream); }
API(cuMemsetD32Async) { set(p->dstDevice, p->ui, 4, p->N, p->hStream); }
API(cuStreamWriteValue32_v2) { set(p->addr, p->value, 4, 1, p->stream); }
