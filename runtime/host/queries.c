#include "queries.h"

#include "hooks.h"
#include "kernels.h"
#include "quarantine.h"

#include <cupti.h>

static uint64_t pool_change_count;

uint64_t pool_changes(void) { return pool_change_count; }

static void release_held(Call *call) {
  (void)call;
  release_held_blocks();
}

static void before_pool_changes(Call *call) {
  release_held(call);
  ++pool_change_count;
}

static void after_set_attribute(Call *call) {
  (void)call;
  note_attributes_changed();
}

static void after_unload(Call *call) {
  (void)call;
  forget_kernels();
}

// The checked entry is made to fit wherever the twin does, so the twin answers for both.
static CUfunction twin_of_argument(const Call *call, const void *function) {
  Kernel *kernel = call->import ? kernel_of_symbol(call->import->cudart, function) : NULL;
  return kernel && kernel->twin ? twin_with_attributes(kernel) : NULL;
}

static void after_occupancy(Call *call) {
  const cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags_v7000_params *query = call->arguments;
  CUfunction twin = twin_of_argument(call, query->func);
  int blocks = 0;
  if (twin &&
      !driver.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
          &blocks, twin, query->blockSize, query->dynamicSMemSize, call->hooks->variant ? query->flags : 0) &&
      blocks)
    *query->numBlocks = blocks;
}

static void after_get_attributes(Call *call) {
  const cudaFuncGetAttributes_v3020_params *query = call->arguments;
  const Kernel *kernel = kernel_of_symbol(call->import->cudart, query->func);
  int local_bytes = 0;
  if (!kernel || !kernel->twin || kernel->plan->flags & PLAN_TWIN_USES_CHANNEL) return;
  driver.cuFuncGetAttribute(&query->attr->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel->twin);
  driver.cuFuncGetAttribute(&query->attr->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                            kernel->twin);
  if (!driver.cuFuncGetAttribute(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel->twin))
    query->attr->localSizeBytes = local_bytes;
}

static void after_get_range(Call *call) {
  const cuMemGetAddressRange_v2_params *query = call->arguments;
  const Block *block = block_at(query->dptr);
  if (block && query->psize && *query->psize == block->object.limit - block->object.base)
    *query->psize = block->object.size;
}

static void after_get_limit(Call *call) {
  const cuCtxGetLimit_params *query = call->arguments;
  const Context *context = current_context();
  if (context && context->heap_size && query->limit == CU_LIMIT_MALLOC_HEAP_SIZE)
    *query->pvalue = context->heap_size;
  if (context && query->limit == CU_LIMIT_STACK_SIZE && *query->pvalue == context->raised_stack_size)
    *query->pvalue = context->stack_size;
}

static void after_set_limit(Call *call) {
  Context *context = current_context();
  if (context && ARGUMENTS(call, cuCtxSetLimit_params)->limit == CU_LIMIT_STACK_SIZE)
    context->raised_stack_size = 0;
}

const Hooks query_hooks[] = {
    {"cudaGetLastError", .flags = HOOK_MAY_FAIL},
    {"cudaPeekAtLastError", .flags = HOOK_MAY_FAIL},
    {"cudaGetDeviceCount", .flags = HOOK_MAY_FAIL},
    {"cuDeviceGetCount", .flags = HOOK_MAY_FAIL},
    {"cuInit", .flags = HOOK_MAY_FAIL},
    {"cuPointerGetAttribute", .flags = HOOK_MAY_FAIL},
    BOTH_APIS("MemGetInfo", .before = release_held),
    BOTH_APIS("MemPoolGetAttribute", .before = release_held),
    BOTH_APIS("MemPoolTrimTo", .before = release_held),
    BOTH_APIS("MemPoolDestroy", .before = before_pool_changes),
    BOTH_APIS("DeviceSetMemPool", .before = before_pool_changes),
    {"cudaGetFuncBySymbol", .flags = HOOK_GIVES_KERNEL},
    {"cudaGetKernel", .flags = HOOK_GIVES_KERNEL},
    {"cuModuleGetFunction", .flags = HOOK_GIVES_KERNEL},
    {"cuModuleEnumerateFunctions", .flags = HOOK_GIVES_KERNEL},
    BOTH_APIS("LibraryGetKernel", .flags = HOOK_GIVES_KERNEL),
    BOTH_APIS("LibraryEnumerateKernels", .flags = HOOK_GIVES_KERNEL),
    {"cudaMallocArray", .before = release_held},
    {"cudaMalloc3DArray", .before = release_held},
    {"cuMemCreate", .before = release_held},
    BOTH_APIS("FuncSetAttribute", .after = after_set_attribute),
    {"cuKernelSetAttribute", .after = after_set_attribute},
    BOTH_APIS("LibraryUnload", .after = after_unload),
    {"cuModuleUnload", .after = after_unload},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", .after = after_occupancy, .flags = HOOK_NEEDS_CUDART},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", .after = after_occupancy,
     .flags = HOOK_NEEDS_CUDART, .variant = true},
    {"cudaFuncGetAttributes", .after = after_get_attributes, .flags = HOOK_NEEDS_CUDART},
    {"cuMemGetAddressRange", .after = after_get_range, .flags = HOOK_MAY_FAIL},
    {"cudaDeviceGetLimit", .after = after_get_limit},
    {"cudaDeviceSetLimit", .after = after_set_limit},
    {"cuCtxSetLimit", .after = after_set_limit},
    {"cuCtxGetLimit", .after = after_get_limit},
    {0},
};
