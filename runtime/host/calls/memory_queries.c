// Keeps the answers to the program's questions about memory as they would be without padding and held blocks.
#include "hooks.h"
#include "host/blocks/pools.h"
#include "host/blocks/quarantine.h"
#include "host/blocks/tombstones.h"

#include <cupti.h>
#include <sys/param.h>

static void release_from_pools(Call *call) {
  (void)call;
  release_pool_blocks();
}

static void before_pool_changes(Call *call) {
  release_from_pools(call);
  note_pool_change();
}

static void after_pool_goes(Call *call) {
  forget_pool(HANDLE_ARGUMENT(call, 0));
  forget_tombstones(0, UINT64_MAX, HANDLE_ARGUMENT(call, 0));
}

static void after_get_info(Call *call) {
  size_t *available = HANDLE_ARGUMENT(call, 0);
  const Context *context = current_context();
  if (available && context) *available += memory_held_on(context->device);
}

static void after_get_pool_attribute(Call *call) {
  const cuMemPoolGetAttribute_params *query = call->arguments;
  uint64_t *answer = query->value;
  if (query->attr == CU_MEMPOOL_ATTR_USED_MEM_CURRENT) *answer -= MIN(*answer, pool_excess(query->pool));
  if (query->attr == CU_MEMPOOL_ATTR_USED_MEM_HIGH && pool_peak(query->pool))
    *answer = MIN(*answer, pool_peak(query->pool));
}

static void after_set_pool_attribute(Call *call) {
  const cuMemPoolSetAttribute_params *setting = call->arguments;
  if (setting->attr == CU_MEMPOOL_ATTR_USED_MEM_HIGH) reset_pool_peak(setting->pool);
}

// Whether the driver knows the address only because the runtime pads or holds its block.
static bool is_only_the_runtimes(uint64_t address) {
  const Block *block = block_at(address);
  return block && (block->is_held || (block->source <= SOURCE_POOL && !is_freed(block) &&
                                      address - block->object.base >= block->object.size));
}

static void remove_padding(size_t *size, uint64_t address) {
  const Block *block = block_at(address);
  if (block && size && *size == capacity_of(block)) *size = block->object.size;
}

static void before_get_range(Call *call) {
  call->is_refused = is_only_the_runtimes(ARGUMENTS(call, cuMemGetAddressRange_v2_params)->dptr);
}

static void after_get_range(Call *call) {
  const cuMemGetAddressRange_v2_params *query = call->arguments;
  remove_padding(query->psize, query->dptr);
}

static void before_get_attribute(Call *call) {
  call->is_refused = is_only_the_runtimes(ARGUMENTS(call, cuPointerGetAttribute_params)->ptr);
}

static void after_get_attribute(Call *call) {
  const cuPointerGetAttribute_params *query = call->arguments;
  if (query->attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE) remove_padding(query->data, query->ptr);
}

// The driver answers for such an address as it does for any that it does not know.
static void after_get_attributes(Call *call) {
  const cuPointerGetAttributes_params *query = call->arguments;
  if (is_only_the_runtimes(query->ptr))
    driver.cuPointerGetAttributes(query->numAttributes, query->attributes, query->data, NULL_PAGE_SIZE);
  for (unsigned i = 0; i < query->numAttributes; ++i)
    if (query->attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) remove_padding(query->data[i], query->ptr);
}

static void after_get_runtime_attributes(Call *call) {
  struct cudaPointerAttributes *attributes = HANDLE_ARGUMENT(call, 0);
  if (!is_only_the_runtimes((uintptr_t)HANDLE_ARGUMENT(call, 1))) return;
  attributes->type = cudaMemoryTypeUnregistered;
  attributes->device = cudaInvalidDeviceId;
  attributes->devicePointer = NULL;
  attributes->hostPointer = HANDLE_ARGUMENT(call, 1);
}

const Hooks memory_query_hooks[] = {
    BOTH_APIS("MemGetInfo", .before = release_from_pools, .after = after_get_info),
    BOTH_APIS("MemPoolGetAttribute", .before = release_from_pools, .after = after_get_pool_attribute),
    BOTH_APIS("MemPoolSetAttribute", .after = after_set_pool_attribute),
    BOTH_APIS("MemPoolTrimTo", .before = release_from_pools),
    BOTH_APIS("MemPoolDestroy", .before = before_pool_changes, .after = after_pool_goes),
    BOTH_APIS("DeviceSetMemPool", .before = before_pool_changes),
    BOTH_APIS("MemSetMemPool", .before = before_pool_changes),
    {"cuMemGetAddressRange", .before = before_get_range, .after = after_get_range, .flags = HOOK_MAY_FAIL},
    {"cuPointerGetAttribute", .before = before_get_attribute, .after = after_get_attribute,
     .flags = HOOK_MAY_FAIL},
    {"cuPointerGetAttributes", .after = after_get_attributes},
    {"cudaPointerGetAttributes", .after = after_get_runtime_attributes},
    {0},
};
