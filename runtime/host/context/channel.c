#include "channel.h"

#include "common/abi.h"
#include "transfers.h"

#include <sys/mman.h>

// The log is the runtime's own memory, and so outlives the context.
static bool open_log(Context *context) {
  const size_t size = sizeof(FaultLog) + STAGING_BYTES;
  FaultLog *log = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CUdeviceptr mapped = 0;
  if (log == MAP_FAILED) return false;
  context_enter(context);
  bool is_mapped = !driver.cuMemHostRegister(log, size, CU_MEMHOSTREGISTER_DEVICEMAP) &&
                   !driver.cuMemHostGetDevicePointer(&mapped, log, 0);
  context_leave();
  if (!is_mapped) {
    munmap(log, size);
    return false;
  }
  context->log = log;
  context->staging = (char *)(log + 1);
  context->header.log = (FaultLog *)mapped;
  return true;
}

bool open_channel(Context *context) {
  if (context->channel) return true;
  if (!context->log && !open_log(context)) return false;
  int reserved = 0;
  driver.cuDeviceGetAttribute(&reserved, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
                              context->device);
  context->header.reserved_shared_bytes = reserved;
  context->channel = allocate_on_device(context, sizeof(Channel), sizeof(Channel));
  return context->channel;
}

void send_header(Context *context) {
  if (context->channel) send_to_device(context, context->channel, &context->header, sizeof context->header);
}

CUdeviceptr address_of_symbol(const Context *context, CUmodule module, const char *name) {
  CUdeviceptr address = 0;
  context_enter(context);
  if (driver.cuModuleGetGlobal(&address, NULL, module, name)) address = 0;
  context_leave();
  return address;
}

void connect_module(Context *context, CUmodule module) {
  CUdeviceptr variable = address_of_symbol(context, module, CHANNEL_SYMBOL);
  if (variable) send_to_device(context, variable, &context->channel, sizeof context->channel);
}
