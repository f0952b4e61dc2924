// Keeps the answers to the program's questions about kernels as they would be unchecked, as far as every form
// that may run can keep them.
#include "hooks.h"
#include "host/blocks/identify.h"
#include "host/faults/log.h"
#include "host/kernels/forms.h"

#include <cupti.h>

enum { HAS_FLAGS = 1 };

static Kernel *kernel_argument(const Call *call, int position) {
  const void *function = HANDLE_ARGUMENT(call, position);
  return call->import && call->import->cudart ? kernel_of_symbol(NULL, call->import->cudart, function)
                                              : kernel_of_function(NULL, (CUfunction)function);
}

static CUfunction representative_argument(const Call *call, int position) {
  Kernel *kernel = kernel_argument(call, position);
  return kernel ? representative_of(kernel) : NULL;
}

// A twin with checks may not take the block's size at all. The entry then runs, and its answer stands.
static void after_blocks(Call *call) {
  const cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags_params *query = call->arguments;
  CUfunction form = representative_argument(call, 1);
  int blocks = 0;
  if (form &&
      !driver.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
          &blocks, form, query->blockSize, query->dynamicSMemSize, call->hooks->variant ? query->flags : 0) &&
      blocks)
    *query->numBlocks = blocks;
}

static void after_block_size(Call *call) {
  const cuOccupancyMaxPotentialBlockSizeWithFlags_params *query = call->arguments;
  CUfunction form = representative_argument(call, 2);
  if (form)
    driver.cuOccupancyMaxPotentialBlockSizeWithFlags(
        query->minGridSize, query->blockSize, form, query->blockSizeToDynamicSMemSize, query->dynamicSMemSize,
        query->blockSizeLimit, call->hooks->variant ? query->flags : 0);
}

static void after_shared_size(Call *call) {
  const cuOccupancyAvailableDynamicSMemPerBlock_params *query = call->arguments;
  CUfunction form = representative_argument(call, 1);
  size_t size = 0;
  if (form &&
      !driver.cuOccupancyAvailableDynamicSMemPerBlock(&size, form, query->numBlocks, query->blockSize))
    *query->dynamicSmemSize = size;
}

static void answer_clusters(Call *call, const CUlaunchConfig *config) {
  CUfunction form = representative_argument(call, 1);
  int clusters = 0;
  if (form && !driver.cuOccupancyMaxActiveClusters(&clusters, form, config) && clusters)
    *(int *)HANDLE_ARGUMENT(call, 0) = clusters;
}

static void after_driver_clusters(Call *call) { answer_clusters(call, HANDLE_ARGUMENT(call, 2)); }

static void after_clusters(Call *call) {
  const cudaLaunchConfig_t *given = HANDLE_ARGUMENT(call, 2);
  answer_clusters(call,
                  &(CUlaunchConfig){given->gridDim.x, given->gridDim.y, given->gridDim.z, given->blockDim.x,
                                    given->blockDim.y, given->blockDim.z, given->dynamicSmemBytes,
                                    given->stream, (CUlaunchAttribute *)given->attrs, given->numAttrs});
}

// A twin without checks is the unchecked kernel itself.
static void answer_attribute(int *answer, CUfunction_attribute attribute, const Kernel *kernel) {
  bool differs = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS || attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ||
                 attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
  if (differs && kernel && kernel->twin.function && !(kernel->twin.plan->flags & PLAN_TWIN_USES_CHANNEL))
    driver.cuFuncGetAttribute(answer, attribute, kernel->twin.function);
}

static void after_get_attributes(Call *call) {
  struct cudaFuncAttributes *attributes = HANDLE_ARGUMENT(call, 0);
  const Kernel *kernel = kernel_argument(call, 1);
  int local_bytes = (int)attributes->localSizeBytes;
  answer_attribute(&attributes->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel);
  answer_attribute(&attributes->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
  answer_attribute(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel);
  attributes->localSizeBytes = local_bytes;
}

static void after_get_attribute(Call *call) {
  const cuFuncGetAttribute_params *query = call->arguments;
  answer_attribute(query->pi, query->attrib, kernel_argument(call, 2));
}

// Programs load a kernel early so that its first launch need not wait, so the runtime gets ready now too.
static void after_load(Call *call) { kernel_argument(call, 0); }

static void after_get_function(Call *call) {
  kernel_of_function(NULL, *(CUfunction *)HANDLE_ARGUMENT(call, 0));
}

static void after_get_kernel_attribute(Call *call) {
  const cuKernelGetAttribute_params *query = call->arguments;
  const Context *context = current_context();
  if (context && context->device == query->dev)
    answer_attribute(query->pi, query->attrib, kernel_argument(call, 2));
}

static void after_set_attribute(Call *call) {
  if (call->hooks->variant) after_load(call);
  note_attributes_changed();
}

static void before_unload(Call *call) {
  (void)call;
  report_device_faults(); // While the driver still knows the module's variables.
}

static void after_unload(Call *call) {
  (void)call;
  forget_kernels();
  confirm_adopted_blocks();
}

#define OCCUPANCY(name, ...)                                                                                 \
  {"cudaOccupancy" name, __VA_ARGS__, .flags = HOOK_NEEDS_CUDART}, { "cuOccupancy" name, __VA_ARGS__ }

const Hooks kernel_query_hooks[] = {
    {"cudaGetFuncBySymbol", .after = after_get_function, .flags = HOOK_GIVES_KERNEL},
    {"cudaGetKernel", .flags = HOOK_GIVES_KERNEL},
    {"cuModuleGetFunction", .after = after_get_function, .flags = HOOK_GIVES_KERNEL},
    {"cuModuleEnumerateFunctions", .flags = HOOK_GIVES_KERNEL},
    BOTH_APIS("LibraryGetKernel", .flags = HOOK_GIVES_KERNEL),
    BOTH_APIS("LibraryEnumerateKernels", .flags = HOOK_GIVES_KERNEL),
    {"cuFuncLoad", .after = after_load},
    {"cuKernelGetFunction", .after = after_get_function},
    {"cuKernelGetAttribute", .after = after_get_kernel_attribute},
    {"cudaFuncSetCacheConfig", .after = after_load, .flags = HOOK_NEEDS_CUDART},
    {"cuFuncSetCacheConfig", .after = after_load},
    {"cudaFuncSetAttribute", .after = after_set_attribute, .flags = HOOK_NEEDS_CUDART, .variant = true},
    {"cuFuncSetAttribute", .after = after_set_attribute, .variant = true},
    {"cuKernelSetAttribute", .after = after_set_attribute},
    {"cudaKernelSetAttributeForDevice", .after = after_set_attribute},
    BOTH_APIS("LibraryUnload", .before = before_unload, .after = after_unload),
    {"cuModuleUnload", .before = before_unload, .after = after_unload},
    OCCUPANCY("MaxActiveBlocksPerMultiprocessor", .after = after_blocks),
    OCCUPANCY("MaxActiveBlocksPerMultiprocessorWithFlags", .after = after_blocks, .variant = HAS_FLAGS),
    OCCUPANCY("AvailableDynamicSMemPerBlock", .after = after_shared_size),
    {"cudaOccupancyMaxActiveClusters", .after = after_clusters, .flags = HOOK_NEEDS_CUDART},
    {"cuOccupancyMaxActiveClusters", .after = after_driver_clusters},
    {"cuOccupancyMaxPotentialBlockSize", .after = after_block_size},
    {"cuOccupancyMaxPotentialBlockSizeWithFlags", .after = after_block_size, .variant = HAS_FLAGS},
    {"cudaFuncGetAttributes", .after = after_get_attributes, .flags = HOOK_NEEDS_CUDART},
    {"cuFuncGetAttribute", .after = after_get_attribute},
    {0},
};
