// The CUDA driver, loaded by name so that the runtime also starts on a machine without one.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

// clang-format off
#define DRIVER_FUNCTIONS(X) \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxGetLimit) X(cuCtxPopCurrent) \
  X(cuCtxPushCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize) X(cuDeviceGetAttribute) \
  X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) X(cuDeviceTotalMem) \
  X(cuDriverGetVersion) X(cuEventCreate) X(cuEventQuery) X(cuEventRecord) \
  X(cuFuncGetAttribute) X(cuFuncGetModule) X(cuFuncGetName) X(cuFuncGetParamInfo) \
  X(cuFuncSetAttribute) X(cuGetErrorName) X(cuGetErrorString) X(cuGraphChildGraphNodeGetGraph) X(cuGraphDestroy) \
  X(cuGraphExecKernelNodeSetParams) X(cuGraphGetNodes) X(cuGraphKernelNodeGetAttribute) \
  X(cuGraphKernelNodeGetParams) X(cuGraphKernelNodeSetParams) X(cuGraphMemAllocNodeGetParams) \
  X(cuGraphMemFreeNodeGetParams) X(cuGraphGetEdges_v2) X(cuArray3DGetDescriptor) X(cuMipmappedArrayGetLevel) \
  X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams) X(cuGraphNodeGetType) X(cuKernelGetFunction) \
  X(cuMemAddressFree) X(cuMemAddressReserve) X(cuMemAlloc) X(cuMemAllocHost) X(cuMemFree) X(cuMemFreeAsync) \
  X(cuMemFreeHost) X(cuMemGetInfo) X(cuMemHostGetDevicePointer) X(cuMemHostRegister) X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoDAsync) X(cuMemsetD8Async) X(cuModuleEnumerateFunctions) X(cuModuleGetFunction) \
  X(cuModuleGetFunctionCount) X(cuModuleGetGlobal) \
  X(cuOccupancyAvailableDynamicSMemPerBlock) X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) \
  X(cuOccupancyMaxActiveClusters) X(cuOccupancyMaxPotentialBlockSizeWithFlags) X(cuPointerGetAttribute) \
  X(cuPointerGetAttributes) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamGetCtx) X(cuStreamGetFlags) X(cuStreamGetGreenCtx) \
  X(cuStreamGetId) X(cuStreamIsCapturing) X(cuStreamSynchronize) X(cuStreamWaitEvent) X(cuStreamWriteValue32) \
  X(cuThreadExchangeStreamCaptureMode)
// clang-format on

// The form of a launch that programs use least, so that the observer seldom has to listen for it.
#define OWN_LAUNCH_FUNCTION "cuLaunchKernelEx_ptsz"

#define DRIVER_FIELD(name) __typeof__(name) *name;
typedef struct {
  DRIVER_FUNCTIONS(DRIVER_FIELD)
  __typeof__(cuLaunchKernelEx) *launch;
} Driver;

// Valid once driver_load has returned true.
extern Driver driver;
bool driver_load(void);

// The driver maps device memory in pages of this size, and packs small blocks into them.
enum { PAGE_BYTES = 2 << 20, SMALL_GRANULE = 512 };

static inline uint64_t page_start(uint64_t address) { return address & -(uint64_t)PAGE_BYTES; }
static inline uint64_t page_end(uint64_t address) { return page_start(address + PAGE_BYTES - 1); }

// The memory that a block of this size takes.
static inline uint64_t memory_for(uint64_t size) {
  return size > PAGE_BYTES / 2 ? page_end(size) : (size + SMALL_GRANULE - 1) / SMALL_GRANULE * SMALL_GRANULE;
}
