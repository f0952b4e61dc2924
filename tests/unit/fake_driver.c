#include "fake_driver.h"

#include <pthread.h>

enum { SLOTS = 1 << 14 };
static const uint64_t FIRST_ADDRESS = UINT64_C(0x300) << 32;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
  uint64_t id, size;
} slots[SLOTS];
static uint64_t last_id;
static size_t in_use;

static uint64_t slot_of(uint64_t pointer) { return (pointer - FIRST_ADDRESS) / FAKE_MEMORY_SIZE; }

// Like the real one, it hands a freed address out again at once.
int fake_allocate(uint64_t *pointer, size_t size) {
  pthread_mutex_lock(&mutex);
  uint64_t slot = 0;
  while (slots[slot].id) ++slot;
  bool fits = size <= FAKE_MEMORY_SIZE - in_use;
  if (fits) {
    slots[slot].id = ++last_id;
    in_use += slots[slot].size = size;
    *pointer = FIRST_ADDRESS + slot * FAKE_MEMORY_SIZE;
  }
  pthread_mutex_unlock(&mutex);
  return fits ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

int fake_free(uint64_t pointer) {
  pthread_mutex_lock(&mutex);
  uint64_t slot = slot_of(pointer);
  bool is_valid = slot < SLOTS && slots[slot].id && pointer % FAKE_MEMORY_SIZE == 0;
  if (is_valid) {
    in_use -= slots[slot].size;
    slots[slot].id = 0;
  }
  pthread_mutex_unlock(&mutex);
  return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

size_t fake_bytes_in_use(void) { return in_use; }

static CUresult get_attributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                               CUdeviceptr pointer) {
  (void)count, (void)attributes;
  pthread_mutex_lock(&mutex);
  *(uint64_t *)answers[0] = slot_of(pointer) < SLOTS ? slots[slot_of(pointer)].id : 0;
  pthread_mutex_unlock(&mutex);
  return CUDA_SUCCESS;
}

static CUresult get_context(CUcontext *context) { return *context = (CUcontext)&driver, CUDA_SUCCESS; }
static CUresult get_id(CUcontext context, unsigned long long *id) {
  return (void)context, *id = 1, CUDA_SUCCESS;
}
static CUresult get_memory(size_t *size, CUdevice device) {
  return (void)device, *size = FAKE_MEMORY_SIZE, CUDA_SUCCESS;
}
static CUresult free_memory(CUdeviceptr pointer) { return fake_free(pointer); }
static CUresult get_device(CUdevice *device) { return *device = 0, CUDA_SUCCESS; }
static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return (void)attribute, (void)device, *value = 0, CUDA_SUCCESS;
}
static CUresult push_context(CUcontext context) { return (void)context, CUDA_SUCCESS; }
static CUresult synchronize(void) { return CUDA_SUCCESS; }
static CUresult create_stream(CUstream *stream, unsigned flags) {
  return (void)flags, *stream = (CUstream)&driver, CUDA_SUCCESS;
}
static CUresult exchange_mode(CUstreamCaptureMode *mode) {
  return *mode = CU_STREAM_CAPTURE_MODE_GLOBAL, CUDA_SUCCESS;
}
static CUresult get_text(CUresult result, const char **text) {
  return (void)result, *text = "it failed", CUDA_SUCCESS;
}

Driver driver = {.cuPointerGetAttributes = get_attributes,
                 .cuCtxGetCurrent = get_context,
                 .cuCtxPopCurrent = get_context,
                 .cuCtxGetId = get_id,
                 .cuDeviceTotalMem = get_memory,
                 .cuMemFree = free_memory,
                 .cuCtxGetDevice = get_device,
                 .cuDeviceGetAttribute = get_attribute,
                 .cuCtxPushCurrent = push_context,
                 .cuCtxSynchronize = synchronize,
                 .cuStreamCreate = create_stream,
                 .cuThreadExchangeStreamCaptureMode = exchange_mode,
                 .cuGetErrorString = get_text};

bool driver_load(void) { return true; }
bool is_capturing(CUstream stream) { return (void)stream, false; }
uint64_t stream_id(CUstream stream) { return (uintptr_t)stream; }
