// The CUDA driver, loaded by name so that the runtime also starts on a machine without one.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

// clang-format off
#define DRIVER_FUNCTIONS(X) \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxGetLimit) X(cuCtxPopCurrent) \
  X(cuCtxPushCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
  X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) X(cuEventRecord) \
  X(cuEventSynchronize) X(cuFuncGetAttribute) X(cuFuncGetModule) X(cuFuncGetName) X(cuFuncGetParamInfo) \
  X(cuFuncSetAttribute) X(cuGetErrorName) X(cuGetErrorString) X(cuGraphDestroy) \
  X(cuGraphExecKernelNodeSetParams) X(cuGraphGetNodes) X(cuGraphKernelNodeGetAttribute) \
  X(cuGraphKernelNodeGetParams) X(cuGraphKernelNodeSetParams) X(cuGraphMemAllocNodeGetParams) \
  X(cuGraphNodeGetType) X(cuKernelGetFunction) X(cuMemAlloc) X(cuMemFree) X(cuMemFreeAsync) \
  X(cuMemFreeHost) X(cuMemGetInfo) X(cuMemHostGetDevicePointer) X(cuMemHostRegister) X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoDAsync) X(cuMemsetD8Async) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags) X(cuPointerGetAttributes) X(cuStreamCreate) \
  X(cuStreamGetFlags) X(cuStreamGetId) X(cuStreamIsCapturing) X(cuStreamQuery) X(cuStreamSynchronize) \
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

// Unlike a handle, it is never used again.
#define NO_STREAM UINT64_MAX
uint64_t stream_id(CUstream stream);

// Whether work sent to the stream goes into a graph instead of running.
bool is_capturing(CUstream stream);
