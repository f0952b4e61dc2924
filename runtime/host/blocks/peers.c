#include "peers.h"

#include "common/array.h"
#include "host/driver/sight.h"

static bool is_on_other_gpu(uint64_t address, const Context *context) {
  int device = context->device;
  unsigned type = 0;
  unsigned is_managed = false;
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      CU_POINTER_ATTRIBUTE_IS_MANAGED};
  driver.cuPointerGetAttributes(3, attributes, (void *[]){&device, &type, &is_managed}, address);
  return type == CU_MEMORYTYPE_DEVICE && !is_managed && device != context->device;
}

// A false report would drop the access, so both of the driver's answers have to agree.
static bool is_refused(uint64_t address, const Context *context) {
  unsigned flags = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
  context_enter(context);
  bool has_no_flags = driver.cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address) ||
                      flags == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
  bool has_no_address = driver.cuPointerGetAttribute(&(CUdeviceptr){0}, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                     address) == CUDA_ERROR_INVALID_VALUE;
  context_leave();
  return has_no_flags && has_no_address;
}

// Mapped pieces and a graph's allocations are joined into one block, whose parts may differ.
void review_access_of(Block *block, const Context *context) {
  bool may_differ =
      block->source == SOURCE_DEVICE || block->source == SOURCE_POOL || block->source == SOURCE_ADOPTED;
  bool is_barred = may_differ && arrlen(living_contexts()) > 1 && block->context != context &&
                   is_on_other_gpu(block->object.base, context) && is_refused(block->object.base, context);
  if (is_barred == !!(block->barred & context->bit)) return;
  block->barred ^= context->bit;
  blocks_changed(block);
}

void review_access(Block *block) {
  FOR_EACH(context, living_contexts())
    if (sees_all_calls() || block->barred & (*context)->bit) review_access_of(block, *context);
}

void review_all_access(void) {
  Block **blocks = all_blocks();
  FOR_EACH(block, blocks) review_access(*block);
  arrfree(blocks);
}
