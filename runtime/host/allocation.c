#include "allocation.h"

#include "api_errors.h"
#include "common/array.h"
#include "device_state.h"
#include "faults.h"
#include "hooks.h"
#include "lock.h"
#include "mappings.h"
#include "observer.h"
#include "ordering.h"
#include "quarantine.h"
#include "queries.h"
#include "strangers.h"

#include <cupti.h>

enum {
  SMALL_GRANULE = 512,
  LARGE_GRANULE = 2 << 20,
  PADDING_SHARE = 128,
  PADDING_LIMIT = 64 << 10,
  WASTE_SHARE_OF_MEMORY = 128
};

// A hook's variant is the Source, with these.
enum { SOURCE_MASK = 0xff, NAMES_POOL = 0x100, IS_PLAIN = 0x200 };

// Every allocator takes these first, and at most two more words.
typedef struct {
  uint64_t *pointer;
  size_t size;
  uintptr_t more[2];
} AllocationArguments;
typedef int Allocator(uint64_t *pointer, size_t size, uintptr_t third, uintptr_t fourth);

typedef struct {
  uint64_t pointer;
  CUstream stream;
} FreeArguments;
typedef int Deallocator(uint64_t pointer, CUstream stream);

static uint64_t total_waste;

void forget_block(Block *block, const Block *replacement) {
  total_waste -= block->waste;
  quarantine_forget(block, replacement);
  forget_uses(block);
}

static Source source_of(const Call *call) { return call->hooks->variant & SOURCE_MASK; }

static CUstream allocation_stream(const Call *call) {
  return stream_of(
      call, (CUstream)ARGUMENTS(call, AllocationArguments)->more[call->hooks->variant & NAMES_POOL ? 1 : 0]);
}

static uint64_t memory_for(uint64_t size) {
  uint64_t granule = size > LARGE_GRANULE / 2 ? LARGE_GRANULE : SMALL_GRANULE;
  return (size + granule - 1) / granule * granule;
}

// Enough to keep a row of the next matrix, so that `p - row` stays out of this block. The driver rounds
// large blocks up to 2 MiB, so where padding would cost that, there is a budget for it.
static uint64_t padding_for(const Context *context, uint64_t size) {
  if (!size || size > SIZE_MAX / 2) return 0;
  uint64_t padding = size / PADDING_SHARE < PADDING_LIMIT ? size / PADDING_SHARE : PADDING_LIMIT;
  uint64_t free_of_charge = memory_for(size) - size;
  if (padding < DISPLACEMENT_LIMIT) padding = DISPLACEMENT_LIMIT;
  if (free_of_charge >= DISPLACEMENT_LIMIT) return padding < free_of_charge ? padding : free_of_charge;
  return !context || total_waste < context->memory_size / WASTE_SHARE_OF_MEMORY ? padding : 0;
}

static Block *track(Call *call, uint64_t base, uint64_t size, uint64_t padding) {
  Context *context = current_context();
  if (!base || !size || !context) return NULL;
  Block block = {.object = {base, size, base + size + padding, OBJECT_BLOCK, SPACE_GLOBAL},
                 .source = source_of(call),
                 .context = context,
                 .buffer_id = buffer_id_at(base),
                 .allocation = trace_of(call),
                 .waste = memory_for(size + padding) - memory_for(size)};
  block.allocator = call->hooks->name;
  block.is_own = !call->is_by_library;
  if (block.source == SOURCE_POOL && is_capturing(allocation_stream(call))) return add_graph_block(block);
  total_waste += block.waste;
  return blocks_add(block);
}

// Blocks of one size from one plain allocator are alike, and so are those of one stream's current pool.
static uint64_t flavour_of(const Call *call) {
  if (!(call->hooks->variant & IS_PLAIN)) return 0;
  return source_of(call) == SOURCE_POOL ? 1 + pool_changes() : 1;
}

static bool reuse_held_block(Call *call, const Context *context, uint64_t *pointer, size_t size) {
  if (!context || !size || size > SIZE_MAX / 4 || !flavour_of(call) || any_capture_is_open()) return false;
  uint64_t stream = source_of(call) == SOURCE_POOL ? stream_id(allocation_stream(call)) : NO_STREAM;
  if (source_of(call) == SOURCE_POOL && stream == NO_STREAM) return false;
  Block *block = recycle_block(context, source_of(call), size + DISPLACEMENT_LIMIT, flavour_of(call), stream);
  if (!block) return false;
  block->allocation = trace_of(call);
  block->allocator = call->hooks->name;
  block->object.size = size;
  block->object.kind = OBJECT_BLOCK;
  blocks_changed(block);
  *pointer = block->object.base;
  return true;
}

static int allocate_padded(uint64_t *pointer, size_t size, uintptr_t third, uintptr_t fourth) {
  Call *call = current_call();
  Allocator *allocate = (Allocator *)call->import->function;
  lock_runtime();
  Context *context = current_context();
  bool is_reused = pointer && reuse_held_block(call, context, pointer, size);
  uint64_t padding = padding_for(context, size);
  unlock_runtime();
  if (is_reused) return CUDA_SUCCESS;

  int result = allocate(pointer, size + padding, third, fourth);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    lock_runtime();
    if (!release_held_blocks()) padding = 0;
    unlock_runtime();
    if (padding && allocate(pointer, size + padding, third, fourth)) padding = 0;
    result = padding ? CUDA_SUCCESS : allocate(pointer, size, third, fourth);
    if (!result && call->import->cudart) call->import->cudart->get_last_error();
  }
  if (result) return result;
  lock_runtime();
  Block *block = track(call, *pointer, size, padding);
  if (block) block->flavour = flavour_of(call);
  if (block && source_of(call) != SOURCE_POOL) trim_quarantine(block->context);
  unlock_runtime();
  return CUDA_SUCCESS;
}

// An allocation elsewhere cannot be tried again, so it gets the held memory first if it may need it.
static void make_room(Call *call, size_t size) {
  size_t available = 0;
  size_t total = 0;
  if (call->import && call->hooks->replacement) return;
  if (held_bytes() >= LARGE_GRANULE && !driver.cuMemGetInfo(&available, &total) &&
      available < size + held_bytes())
    release_held_blocks();
}

static void before_allocation(Call *call) { make_room(call, ARGUMENTS(call, AllocationArguments)->size); }

static void after_allocation(Call *call) {
  const AllocationArguments *arguments = call->arguments;
  if (!call->import) track(call, *arguments->pointer, arguments->size, 0);
}

static void before_pitched(Call *call) {
  const cudaMallocPitch_v3020_params *arguments = call->arguments;
  make_room(call, (arguments->width + SMALL_GRANULE) * arguments->height);
}

static void after_pitched(Call *call) {
  const cudaMallocPitch_v3020_params *arguments = call->arguments;
  track(call, (uintptr_t)*arguments->devPtr, *arguments->pitch * arguments->height, 0);
}

static void after_3d(Call *call) {
  const cudaMalloc3D_v3020_params *arguments = call->arguments;
  const struct cudaPitchedPtr *memory = arguments->pitchedDevPtr;
  track(call, (uintptr_t)memory->ptr, memory->pitch * arguments->extent.height * arguments->extent.depth, 0);
}

static void report_bad_free(Call *call, FaultKind kind, uint64_t pointer) {
  const Block *block = block_at(pointer);
  trace_of(call);
  if (call->is_by_library && !block) return;
  report_misuse(call, (Error){.kind = kind,
                              .address = pointer,
                              .object = block ? block->object : NO_OBJECT,
                              .allocation = block ? block->allocation : NULL,
                              .release = block ? block->release : NULL});
}

// The block that the call frees rightly, or null.
static Block *block_to_free(const Call *call) {
  uint64_t pointer = ARGUMENTS(call, FreeArguments)->pointer;
  Block *block = block_at(pointer);
  if (!block || block->object.base != pointer || is_freed(block) || block->source > SOURCE_POOL) return NULL;
  return (block->source == SOURCE_PINNED) == (source_of(call) == SOURCE_PINNED) ? block : NULL;
}

static CUevent order_free(Call *call, Block *block) {
  if (source_of(call) != SOURCE_POOL) return NULL;
  CUstream stream = stream_of(call, ARGUMENTS(call, FreeArguments)->stream);
  report_unordered_uses(call, block, stream);
  block->free_stream = stream_id(stream);
  return record_event(block->context, stream);
}

static bool is_captured_free(const Call *call) {
  return source_of(call) == SOURCE_POOL && any_capture_is_open() &&
         is_capturing(stream_of(call, ARGUMENTS(call, FreeArguments)->stream));
}

static void before_free(Call *call) {
  uint64_t pointer = ARGUMENTS(call, FreeArguments)->pointer;
  Block *block = block_at(pointer);
  call->freed_buffer = block ? block->buffer_id : 0;
  if (!block || block->object.base != pointer || !block->is_held) return;
  report_bad_free(call, FAULT_DOUBLE_FREE, pointer);
  call->is_refused = true;
  if (!call->import)
    blocks_remove(block); // This free cannot be stopped, so the quarantine must not repeat it.
}

static void after_free(Call *call) {
  Block *block = block_to_free(call);
  if (!call->is_held && source_of(call) != SOURCE_POOL && block) note_context_synchronized(NULL);
  // Another thread may have been given the address already.
  if (call->is_held || !block || block->buffer_id != call->freed_buffer || is_captured_free(call)) return;
  quarantine_add(block, trace_of(call), order_free(call, block), false);
}

static void after_failed_free(Call *call) {
  uint64_t pointer = ARGUMENTS(call, FreeArguments)->pointer;
  Block *block = block_to_free(call);
  if (call->is_reported) return;
  if (call->result != CUDA_ERROR_INVALID_VALUE) {
    if (block) block->is_own = false; // The context has died or CUDA has shut down, so this is no leak.
    return;
  }
  block = block_at(pointer);
  report_bad_free(call,
                  block && block->object.base == pointer && is_freed(block) ? FAULT_DOUBLE_FREE
                                                                            : FAULT_INVALID_FREE,
                  pointer);
}

// cudaFree waits for the device, and programs rely on that.
static bool wait_as_free_does(Call *call, Context *context) {
  if (source_of(call) == SOURCE_POOL) return true;
  unlock_runtime();
  bool succeeded = !driver.cuCtxSynchronize();
  lock_runtime();
  report_device_faults();
  if (succeeded) note_context_synchronized(context);
  return succeeded;
}

static bool hold_back(Call *call) {
  Context *context = current_context();
  Block *block = block_to_free(call);
  if (!block || block->context != context || any_capture_is_open() ||
      (!observer_is_active() && !confirm_block(block)))
    return false;
  if (!wait_as_free_does(call, context) || !(block = block_to_free(call))) return false;
  CUevent pending = order_free(call, block);
  if (source_of(call) == SOURCE_POOL && (!pending || block->source != SOURCE_POOL)) return false;
  quarantine_add(block, trace_of(call), pending, true);
  return true;
}

static int free_later(uint64_t pointer, CUstream stream) {
  Call *call = current_call();
  lock_runtime();
  call->is_held = hold_back(call);
  unlock_runtime();
  return call->is_held ? CUDA_SUCCESS : ((Deallocator *)call->import->function)(pointer, stream);
}

#define ALLOCATES(source)                                                                                    \
  .before = before_allocation, .after = after_allocation, REPLACED_BY(allocate_padded), .variant = (source)
#define FREES(source)                                                                                        \
  .before = before_free, .after = after_free, .after_failure = after_failed_free, REPLACED_BY(free_later),   \
  .variant = (source)

const Hooks allocation_hooks[] = {
    {"cudaMalloc", ALLOCATES(SOURCE_DEVICE | IS_PLAIN)},
    {"cudaMallocManaged", ALLOCATES(SOURCE_DEVICE)},
    {"cudaMallocHost", ALLOCATES(SOURCE_PINNED)},
    {"cudaHostAlloc", ALLOCATES(SOURCE_PINNED)},
    {"cudaMallocAsync", ALLOCATES(SOURCE_POOL | IS_PLAIN)},
    {"cudaMallocFromPoolAsync", ALLOCATES(SOURCE_POOL | NAMES_POOL)},
    {"cuMemAlloc", ALLOCATES(SOURCE_DEVICE | IS_PLAIN)},
    {"cuMemAllocManaged", ALLOCATES(SOURCE_DEVICE)},
    {"cuMemAllocHost", ALLOCATES(SOURCE_PINNED)},
    {"cuMemHostAlloc", ALLOCATES(SOURCE_PINNED)},
    {"cuMemAllocAsync", ALLOCATES(SOURCE_POOL)},
    {"cuMemAllocFromPoolAsync", ALLOCATES(SOURCE_POOL | NAMES_POOL)},
    {"cudaMallocPitch", .before = before_pitched, .after = after_pitched},
    {"cuMemAllocPitch", .before = before_pitched, .after = after_pitched},
    {"cudaMalloc3D", .after = after_3d},
    {"cudaFree", FREES(SOURCE_DEVICE), .flags = HOOK_WAITS},
    {"cudaFreeHost", FREES(SOURCE_PINNED), .flags = HOOK_WAITS},
    {"cudaFreeAsync", FREES(SOURCE_POOL)},
    {"cuMemFree", FREES(SOURCE_DEVICE), .flags = HOOK_WAITS},
    {"cuMemFreeHost", FREES(SOURCE_PINNED), .flags = HOOK_WAITS},
    {"cuMemFreeAsync", FREES(SOURCE_POOL)},
    {0},
};
