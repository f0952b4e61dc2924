#include "nvtx.h"

#include "common/array.h"
#include "host/blocks/slices.h"
#include "host/driver/lock.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdlib.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtMem.h>

void offer_nvtx_injection(void) {
  Dl_info self;
  if (dladdr((void *)&offer_nvtx_injection, &self)) setenv("NVTX_INJECTION64_PATH", self.dli_fname, false);
}

// Takes the lock. The trace starts at the caller of the NVTX function.
__attribute__((noinline)) static const Trace *begin_annotation(void) {
  enum { OWN_FRAMES = 2 };
  uintptr_t addresses[TRACE_DEPTH];
  int depth = backtrace((void **)addresses, TRACE_DEPTH);
  lock_runtime();
  return trace_from_addresses(addresses + OWN_FRAMES, depth > OWN_FRAMES ? depth - OWN_FRAMES : 0);
}

// A heap's handle is its range. A region's handle is its address.
static nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t domain, const nvtxMemHeapDesc_t *heap) {
  (void)domain;
  nvtxMemVirtualRangeDesc_t *range = calloc(1, sizeof *range);
  if (range && heap->type == NVTX_MEM_TYPE_VIRTUAL_ADDRESS)
    *range = *(const nvtxMemVirtualRangeDesc_t *)heap->typeSpecificDesc;
  return (nvtxMemHeapHandle_t)range;
}

static void clear_heap(nvtxMemHeapHandle_t heap, const Trace *release) {
  const nvtxMemVirtualRangeDesc_t *range = (const nvtxMemVirtualRangeDesc_t *)heap;
  free_slices_between(range ? (uintptr_t)range->ptr : 0,
                      range ? (uintptr_t)range->ptr + range->size : UINT64_MAX, release);
}

static void reset_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap) {
  (void)domain;
  clear_heap(heap, begin_annotation());
  unlock_runtime();
}

static void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap) {
  (void)domain;
  lock_runtime();
  if (heap) clear_heap(heap, NULL);
  unlock_runtime();
  free(heap);
}

static const nvtxMemVirtualRangeDesc_t *range_at(const void *elements, size_t element_size, size_t index) {
  return (const nvtxMemVirtualRangeDesc_t *)((const char *)elements + index * element_size);
}

static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch) {
  (void)domain;
  const Trace *trace = begin_annotation();
  for (size_t i = 0; batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && i < batch->regionCount; ++i) {
    const nvtxMemVirtualRangeDesc_t *range =
        range_at(batch->regionDescElements, batch->regionDescElementSize, i);
    add_slice((uintptr_t)range->ptr, range->size, trace);
    if (batch->regionHandleElementsOut) batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)range->ptr;
  }
  unlock_runtime();
}

static void resize_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsResizeBatch_t *batch) {
  (void)domain;
  const Trace *trace = begin_annotation();
  for (size_t i = 0; batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && i < batch->regionDescCount; ++i) {
    const nvtxMemVirtualRangeDesc_t *range =
        range_at(batch->regionDescElements, batch->regionDescElementSize, i);
    add_slice((uintptr_t)range->ptr, range->size, trace);
  }
  unlock_runtime();
}

static void unregister_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsUnregisterBatch_t *batch) {
  (void)domain;
  const Trace *trace = begin_annotation();
  for (size_t i = 0; i < batch->refCount; ++i) free_slice((uintptr_t)batch->refElements[i].pointer, trace);
  unlock_runtime();
}

__attribute__((visibility("default"))) int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module) {
  if (module->moduleId != NVTX_EXT_MODULEID_MEM || module->compatId != NVTX_EXT_COMPATID_MEM ||
      !module->segmentsCount)
    return true;
  intptr_t *slots = module->segments->functionSlots;
  slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = (intptr_t)register_heap;
  slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = (intptr_t)unregister_heap;
  slots[NVTX3EXT_CBID_nvtxMemHeapReset] = (intptr_t)reset_heap;
  slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)register_regions;
  slots[NVTX3EXT_CBID_nvtxMemRegionsResize] = (intptr_t)resize_regions;
  slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)unregister_regions;
  return true;
}
