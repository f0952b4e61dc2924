// Follows frees, and reports bad ones. In checked code it also holds the blocks back.
#include "api_errors.h"
#include "hooks.h"
#include "host/blocks/graph_memory.h"
#include "host/blocks/identify.h"
#include "host/blocks/quarantine.h"
#include "host/context/waits.h"
#include "host/driver/lock.h"
#include "host/driver/sight.h"
#include "host/faults/log.h"
#include "host/ordering/ordering.h"

typedef struct {
  uint64_t pointer;
  CUstream stream;
} FreeArguments;
typedef int Deallocator(uint64_t pointer, CUstream stream);

// A hook's variant is the Source.
static Source source_of(const Call *call) { return call->hooks->variant; }
static uint64_t freed_pointer(const Call *call) { return ARGUMENTS(call, FreeArguments)->pointer; }

// Null unless the free is ordered in one.
static CUstream free_stream(const Call *call) {
  return source_of(call) == SOURCE_POOL ? stream_of(call, ARGUMENTS(call, FreeArguments)->stream) : NULL;
}

static void report_bad_free(Call *call, FaultKind kind) {
  const Block *block = block_at(freed_pointer(call));
  trace_of(call);
  if (call->is_by_library && !block) return;
  report_misuse(call, (Error){.kind = kind,
                              .address = freed_pointer(call),
                              .object = block ? block->object : NO_OBJECT,
                              .allocation = block ? block->allocation : NULL,
                              .release = block ? block->release : NULL});
}

// The block that the call frees rightly, or null. Another thread may have been given the address meanwhile.
static Block *block_to_free(const Call *call) {
  Block *block = block_at(freed_pointer(call));
  if (!block || block->object.base != freed_pointer(call) || is_freed(block) || block->source > SOURCE_POOL ||
      block->buffer_id != call->freed_buffer)
    return NULL;
  return (block->source == SOURCE_PINNED) == (source_of(call) == SOURCE_PINNED) ? block : NULL;
}

// The context whose quarantine gets the block.
static Context *context_of_free(const Call *call, const Block *block) {
  return free_stream(call) || !block->context ? context_of_stream(free_stream(call)) : block->context;
}

static void mark_freed(Call *call, Block *block, bool hold) {
  Context *context = context_of_free(call, block);
  if (free_stream(call))
    report_unordered_uses(block, free_stream(call), trace_of(call));
  else
    assume_all_finished();
  if (context)
    quarantine_add(context, block, trace_of(call), free_stream(call), hold);
  else
    blocks_remove(block);
}

static void before_free(Call *call) {
  Block *block = block_at(freed_pointer(call));
  call->freed_buffer = block ? block->buffer_id : 0;
  if (!block || block->object.base != freed_pointer(call) || !block->is_held) return;
  report_bad_free(call, FAULT_DOUBLE_FREE);
  call->is_refused = true;
  // This free cannot be stopped, so the quarantine must not repeat it.
  if (!call->import && (block = block_at(freed_pointer(call)))) blocks_remove(block);
}

static void after_free(Call *call) {
  Block *block = call->is_held ? NULL : block_to_free(call);
  if (!block && !is_graph_memory(freed_pointer(call))) return;
  bool is_captured = free_stream(call) && is_capturing(free_stream(call));
  if (block && !is_captured) mark_freed(call, block, false);
  if (block) return;
  note_graph_release(freed_pointer(call), trace_of(call));
  if (!is_captured) free_graph_memory(freed_pointer(call));
}

static void after_failed_free(Call *call) {
  Block *block = block_to_free(call);
  if (call->is_reported) return;
  if (call->result != CUDA_ERROR_INVALID_VALUE) {
    if (block) block->is_own = false; // The context has died or CUDA has shut down, so this is no leak.
    return;
  }
  block = block_at(freed_pointer(call));
  report_bad_free(call, block && block->object.base == freed_pointer(call) && is_freed(block)
                            ? FAULT_DOUBLE_FREE
                            : FAULT_INVALID_FREE);
}

static int free_for_real(uint64_t pointer) {
  const Call *call = current_call();
  return ((Deallocator *)call->import->function)(pointer, ARGUMENTS(call, FreeArguments)->stream);
}

static bool is_to_be_held(const Call *call, Block *block) {
  CUstream stream = free_stream(call);
  if (!block || !block->context || (block->source == SOURCE_POOL) != !!stream) return false;
  if (stream && (is_capturing(stream) || context_of_stream(stream) != block->context)) return false;
  return (sees_all_calls() || confirm_block(block)) && can_hold(block->context, block);
}

// cudaFree waits for the device, and programs rely on that. So only here can older blocks be freed for real.
static int hold_back(Call *call, Context *context) {
  int result = free_stream(call)
                   ? CUDA_SUCCESS
                   : wait_as_free_does(context, source_of(call) == SOURCE_PINNED, free_for_real);
  if (result) return result;
  if (!free_stream(call)) report_device_faults();
  Block *block = block_to_free(call);
  if (!block) return CUDA_ERROR_OUT_OF_MEMORY;
  mark_freed(call, block, true);
  call->is_held = true;
  if (!free_stream(call)) trim_quarantine(context);
  return CUDA_SUCCESS;
}

static int free_later(uint64_t pointer, CUstream stream) {
  Call *call = current_call();
  (void)stream;
  lock_runtime();
  Block *block = block_to_free(call);
  int result = is_to_be_held(call, block) ? hold_back(call, block->context) : CUDA_ERROR_OUT_OF_MEMORY;
  unlock_runtime();
  return result == CUDA_ERROR_OUT_OF_MEMORY ? free_for_real(pointer) : result;
}

#define FREES(source)                                                                                        \
  .before = before_free, .after = after_free, .after_failure = after_failed_free, REPLACED_BY(free_later),   \
  .variant = (source)

const Hooks free_hooks[] = {
    {"cudaFree", FREES(SOURCE_DEVICE), .flags = HOOK_WAITS},
    {"cudaFreeHost", FREES(SOURCE_PINNED), .flags = HOOK_WAITS},
    {"cudaFreeAsync", FREES(SOURCE_POOL)},
    {"cuMemFree", FREES(SOURCE_DEVICE), .flags = HOOK_WAITS},
    {"cuMemFreeHost", FREES(SOURCE_PINNED), .flags = HOOK_WAITS},
    {"cuMemFreeAsync", FREES(SOURCE_POOL)},
    {0},
};
