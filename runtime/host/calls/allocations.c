// Follows allocations. In checked code it also pads blocks, and hands out held ones again.
#include "hooks.h"
#include "host/blocks/graph_memory.h"
#include "host/blocks/identify.h"
#include "host/blocks/peers.h"
#include "host/blocks/pools.h"
#include "host/blocks/quarantine.h"
#include "host/blocks/table.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/kernels/descriptors.h"

#include "common/array.h"

#include <cupti.h>
#include <sys/param.h>

// A hook's variant is the Source, with these.
enum { SOURCE_MASK = 0xff, NAMES_POOL = 0x100, IS_PLAIN = 0x200, IS_MANAGED = 0x400 };

// Every allocator takes these first, and at most two more words.
typedef struct {
  uint64_t *pointer;
  size_t size;
  uintptr_t more[2];
} AllocationArguments;
typedef int Allocator(uint64_t *pointer, size_t size, uintptr_t third, uintptr_t fourth);

static Source source_of(const Call *call) { return call->hooks->variant & SOURCE_MASK; }

// Null unless the allocation is ordered in one.
static CUstream allocation_stream(const Call *call) {
  if (source_of(call) != SOURCE_POOL) return NULL;
  return stream_of(
      call, (CUstream)ARGUMENTS(call, AllocationArguments)->more[call->hooks->variant & NAMES_POOL ? 1 : 0]);
}

// A pool hands memory out again while kernels that use it under its old bounds are still queued.
static bool may_overtake_kernels(Object object) {
  Block **old = blocks_between(object.base, object.limit);
  bool found = false;
  FOR_EACH(block, old) found |= (*block)->object.timeline || (*block)->unsettled;
  arrfree(old);
  return found;
}

static void announce(Block *block) {
  if (block->pool) count_in_pool(block);
  review_access(block);
  publish_to_running_kernels(block->source == SOURCE_POOL);
}

static Block *track(Call *call, uint64_t base, uint64_t size, uint64_t padding) {
  CUstream stream = allocation_stream(call);
  Context *context = context_of_stream(stream);
  if (!base || !size || !context) return NULL;
  Block block = {.object = block_object(base, size, padding),
                 .source = source_of(call),
                 .context = context,
                 .buffer_id = buffer_id_at(base),
                 .allocation = trace_of(call),
                 .allocator = call->hooks->name,
                 .waste = memory_for(size + padding) - memory_for(size)};
  block.is_own = !call->is_by_library;
  if (stream && is_capturing(stream)) return add_graph_block(block);
  if (stream) driver.cuPointerGetAttribute((void *)&block.pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, base);
  if (stream && may_overtake_kernels(block.object)) fence_reshaping(&block, context, stream);
  count_waste(&block);
  Block *added = blocks_add(block);
  announce(added);
  return added;
}

// Blocks of one size from one plain allocator are alike, and so are those of one stream's current pool.
static uint64_t flavour_of(const Call *call) {
  if (!(call->hooks->variant & IS_PLAIN)) return 0;
  return source_of(call) == SOURCE_POOL ? 1 + pool_changes() : 1;
}

static bool reuse_held_block(Call *call, Context *context, uint64_t *pointer, size_t size) {
  if (!context || !size || size > SIZE_MAX / 4 || !flavour_of(call) || any_capture_is_open()) return false;
  uint64_t stream = source_of(call) == SOURCE_POOL ? stream_id(allocation_stream(call)) : 0;
  if (stream == NO_STREAM) return false;
  Block *block = recycle_block(context, source_of(call), size + DISPLACEMENT_LIMIT, flavour_of(call), stream);
  if (!block) return false;
  block->allocation = trace_of(call);
  block->allocator = call->hooks->name;
  if (size != block->object.size && (block->object.timeline || block->unsettled))
    fence_reshaping(block, context, allocation_stream(call));
  block->object.size = size;
  block->object.kind = OBJECT_BLOCK;
  blocks_renew(block);
  announce(block);
  *pointer = block->object.base;
  return true;
}

static bool is_touched_at(uint64_t address) {
  const Block *neighbour = block_at(address);
  return neighbour && neighbour->source == SOURCE_DEVICE && !object_is_padded(neighbour->object);
}

// Calls on managed memory must name a block's exact size, so it cannot be padded. But it takes no memory
// until it is used, so a block that would touch another is kept unused between the two. Returns that spacer,
// or zero.
static uint64_t move_apart(Allocator *allocate, AllocationArguments arguments) {
  enum { SPACER_LIMIT = 64 << 20 };
  uint64_t first = *arguments.pointer;
  lock_runtime();
  bool touches = is_touched_at(first - 1) || is_touched_at(first + arguments.size);
  unlock_runtime();
  uint64_t second = 0;
  if (!touches || arguments.size > SPACER_LIMIT || allocate(&second, arguments.size, arguments.more[0], 0))
    return 0;
  *arguments.pointer = second;
  return first;
}

static bool give_way(void) {
  lock_runtime();
  bool has_released = release_held_blocks();
  unlock_runtime();
  return has_released;
}

static int allocate_padded(uint64_t *pointer, size_t size, uintptr_t third, uintptr_t fourth) {
  Call *call = current_call();
  Allocator *allocate = (Allocator *)call->import->function;
  bool is_managed = call->hooks->variant & IS_MANAGED;
  lock_runtime();
  Context *context = context_of_stream(allocation_stream(call));
  bool is_reused = pointer && reuse_held_block(call, context, pointer, size);
  uint64_t padding = is_managed || is_reused ? 0 : padding_for(context, size);
  unlock_runtime();
  if (is_reused) return CUDA_SUCCESS;

  int result = allocate(pointer, size + padding, third, fourth);
  bool has_failed = result;
  while (result == CUDA_ERROR_OUT_OF_MEMORY && (!context || size < context->memory_size) && give_way())
    result = allocate(pointer, size + padding, third, fourth);
  if (result == CUDA_ERROR_OUT_OF_MEMORY && padding)
    result = allocate(pointer, size + (padding = 0), third, fourth);
  if (result) return result;
  if (has_failed && call->import->cudart) call->import->cudart->get_last_error();
  uint64_t spacer =
      is_managed && size ? move_apart(allocate, (AllocationArguments){pointer, size, {third}}) : 0;
  lock_runtime();
  if (spacer)
    blocks_add((Block){.object = {.base = spacer, .limit = spacer + size, .kind = OBJECT_WILD},
                       .source = SOURCE_WILD,
                       .buffer_id = buffer_id_at(spacer)});
  Block *block = track(call, *pointer, size, padding);
  if (block && block->source != SOURCE_GRAPH) {
    block->flavour = flavour_of(call);
    block->spacer = spacer;
  }
  unlock_runtime();
  return CUDA_SUCCESS;
}

// An allocation that cannot be tried again gets the runtime's memory first, if it may need that.
static void make_room(uint64_t most_bytes) {
  enum { SLACK = 4 * PAGE_BYTES };
  size_t available = 0;
  const Context *context = most_bytes >= PAGE_BYTES || held_bytes() >= PAGE_BYTES ? current_context() : NULL;
  while (context && (held_bytes() || context->limits.raised_stack_size) &&
         most_bytes < context->memory_size && !driver.cuMemGetInfo(&available, &(size_t){0}) &&
         available < most_bytes + SLACK && release_held_blocks()) {
  }
}

static void before_allocation(Call *call) {
  if (!call->import || !call->hooks->replacement) make_room(ARGUMENTS(call, AllocationArguments)->size);
}

static void after_allocation(Call *call) {
  const AllocationArguments *arguments = call->arguments;
  if (!call->import) track(call, *arguments->pointer, arguments->size, 0);
}

static void before_pitched(Call *call) {
  const cudaMallocPitch_v3020_params *arguments = call->arguments;
  make_room(memory_for(arguments->width) * arguments->height);
}

static void after_pitched(Call *call) {
  const cudaMallocPitch_v3020_params *arguments = call->arguments;
  track(call, (uintptr_t)*arguments->devPtr, *arguments->pitch * arguments->height, 0);
}

static void before_3d(Call *call) {
  struct cudaExtent extent = ARGUMENTS(call, cudaMalloc3D_v3020_params)->extent;
  make_room(memory_for(extent.width) * extent.height * extent.depth);
}

static void after_3d(Call *call) {
  const cudaMalloc3D_v3020_params *arguments = call->arguments;
  const struct cudaPitchedPtr *memory = arguments->pitchedDevPtr;
  track(call, (uintptr_t)memory->ptr, memory->pitch * arguments->extent.height * arguments->extent.depth, 0);
}

// An array's layout is the driver's secret. This allows for the widest elements, and for their mipmaps.
static void make_room_for_array(size_t width, size_t height, size_t depth) {
  enum { MOST_BYTES_PER_ELEMENT = 32 };
  const Context *context = current_context();
  uint64_t bytes = memory_for(width * MOST_BYTES_PER_ELEMENT) * MAX(height, 1) * MAX(depth, 1);
  if (context) make_room(MIN(bytes, context->memory_size - 1));
}

static void before_array(Call *call) {
  const cudaMallocArray_v3020_params *arguments = call->arguments;
  make_room_for_array(arguments->width, arguments->height, 1);
}

// cudaMallocMipmappedArray begins alike.
static void before_array_3d(Call *call) {
  struct cudaExtent extent = ARGUMENTS(call, cudaMalloc3DArray_v3020_params)->extent;
  make_room_for_array(extent.width, extent.height, extent.depth);
}

static void before_driver_array(Call *call) {
  const CUDA_ARRAY3D_DESCRIPTOR *array = HANDLE_ARGUMENT(call, 1); // That of a flat array begins alike.
  if (array) make_room_for_array(array->Width, array->Height, call->hooks->variant ? array->Depth : 1);
}

#define ALLOCATES(source)                                                                                    \
  .before = before_allocation, .after = after_allocation, REPLACED_BY(allocate_padded), .variant = (source)

static void after_array(Call *call) {
  note_array_made(*(const uint64_t *)HANDLE_ARGUMENT(call, 0), trace_of(call));
}

const Hooks allocation_hooks[] = {
    {"cudaMalloc", ALLOCATES(SOURCE_DEVICE | IS_PLAIN)},
    {"cudaMallocManaged", ALLOCATES(SOURCE_DEVICE | IS_MANAGED)},
    {"cudaMallocHost", ALLOCATES(SOURCE_PINNED)},
    {"cudaHostAlloc", ALLOCATES(SOURCE_PINNED)},
    {"cudaMallocAsync", ALLOCATES(SOURCE_POOL | IS_PLAIN)},
    {"cudaMallocFromPoolAsync", ALLOCATES(SOURCE_POOL | NAMES_POOL)},
    {"cuMemAlloc", ALLOCATES(SOURCE_DEVICE | IS_PLAIN)},
    {"cuMemAllocManaged", ALLOCATES(SOURCE_DEVICE | IS_MANAGED)},
    {"cuMemAllocHost", ALLOCATES(SOURCE_PINNED)},
    {"cuMemHostAlloc", ALLOCATES(SOURCE_PINNED)},
    {"cuMemAllocAsync", ALLOCATES(SOURCE_POOL)},
    {"cuMemAllocFromPoolAsync", ALLOCATES(SOURCE_POOL | NAMES_POOL)},
    {"cudaMallocPitch", .before = before_pitched, .after = after_pitched},
    {"cuMemAllocPitch", .before = before_pitched, .after = after_pitched},
    {"cudaMalloc3D", .before = before_3d, .after = after_3d},
    {"cuMemCreate", .before = before_allocation},
    {"cudaMallocArray", .before = before_array, .after = after_array},
    {"cudaMalloc3DArray", .before = before_array_3d, .after = after_array},
    {"cudaMallocMipmappedArray", .before = before_array_3d, .after = after_array},
    {"cuArrayCreate", .before = before_driver_array, .after = after_array},
    {"cuArray3DCreate", .before = before_driver_array, .after = after_array, .variant = true},
    {"cuMipmappedArrayCreate", .before = before_driver_array, .after = after_array, .variant = true},
    {0},
};
