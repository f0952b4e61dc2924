// Follows the calls that map, register or share memory, or change who may access it.
#include "host/blocks/mappings.h"

#include "common/array.h"
#include "hooks.h"
#include "host/blocks/identify.h"
#include "host/blocks/peers.h"
#include "host/blocks/quarantine.h"
#include "host/blocks/table.h"
#include "host/blocks/tombstones.h"

typedef struct {
  uint64_t start;
  size_t size;
} RangeArguments;

// Registered host ranges, which are unregistered by their start alone.
static struct {
  uint64_t key;
  size_t value;
} *registered;

static void after_map(Call *call) {
  RangeArguments range = *ARGUMENTS(call, RangeArguments);
  Block like = {.source = call->hooks->variant, .context = current_context(), .allocation = trace_of(call)};
  if (like.source == SOURCE_REGISTERED && (!like.context || like.context->reads_pageable_memory)) return;
  if (like.source == SOURCE_REGISTERED) hmput(registered, range.start, range.size);
  if (like.source == SOURCE_MAPPED) like.context = NULL; // It outlives any.
  map_piece(like, range.start, range.start + range.size);
}

static void after_unmap(Call *call) {
  const RangeArguments *range = call->arguments;
  unmap_piece(SOURCE_MAPPED, range->start, range->start + range->size, trace_of(call));
}

static void after_address_free(Call *call) {
  const RangeArguments *range = call->arguments;
  forget_tombstones(range->start, range->start + range->size, NULL);
}

static void after_unregister(Call *call) {
  uint64_t start = ARGUMENTS(call, RangeArguments)->start;
  unmap_piece(SOURCE_REGISTERED, start, start + hmget(registered, start), trace_of(call));
  (void)hmdel(registered, start);
}

static void adopt_result(Call *call) {
  const uint64_t *result = HANDLE_ARGUMENT(call, 0);
  if (result && adopt_block_at(*result)) publish_to_running_kernels(false);
}

static Block *opened_block(const Call *call) {
  Block *block = block_at(ARGUMENTS(call, RangeArguments)->start);
  return block && block->source == SOURCE_ADOPTED && !is_freed(block) ? block : NULL;
}

static void before_ipc_close(Call *call) {
  call->freed_buffer = opened_block(call) ? opened_block(call)->buffer_id : 0;
}

static void after_ipc_close(Call *call) {
  Context *context = current_context();
  Block *block = opened_block(call);
  if (context && block && block->buffer_id == call->freed_buffer)
    quarantine_add(context, block, trace_of(call), NULL, false);
}

static void after_access_changes(Call *call) {
  (void)call;
  review_all_access();
  publish_to_running_kernels(false);
}

const Hooks mapping_hooks[] = {
    {"cuMemMap", .after = after_map, .variant = SOURCE_MAPPED},
    {"cuMemUnmap", .after = after_unmap},
    {"cuMemAddressFree", .after = after_address_free},
    {"cudaHostRegister", .after = after_map, .variant = SOURCE_REGISTERED},
    {"cuMemHostRegister", .after = after_map, .variant = SOURCE_REGISTERED},
    {"cudaHostUnregister", .after = after_unregister, .flags = HOOK_WAITS},
    {"cuMemHostUnregister", .after = after_unregister, .flags = HOOK_WAITS},
    {"cudaGetSymbolAddress", .after = adopt_result},
    BOTH_APIS("IpcOpenMemHandle", .after = adopt_result),
    BOTH_APIS("MemPoolImportPointer", .after = adopt_result),
    BOTH_APIS("ExternalMemoryGetMappedBuffer", .after = adopt_result),
    BOTH_APIS("GraphicsResourceGetMappedPointer", .after = adopt_result),
    BOTH_APIS("IpcCloseMemHandle", .before = before_ipc_close, .after = after_ipc_close, .flags = HOOK_WAITS),
    {"cudaDeviceEnablePeerAccess", .after = after_access_changes},
    {"cudaDeviceDisablePeerAccess", .after = after_access_changes},
    {"cuCtxEnablePeerAccess", .after = after_access_changes},
    {"cuCtxDisablePeerAccess", .after = after_access_changes},
    BOTH_APIS("MemPoolSetAccess", .after = after_access_changes),
    {0},
};
