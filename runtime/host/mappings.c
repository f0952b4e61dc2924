#include "mappings.h"

#include "common/array.h"
#include "context.h"
#include "hooks.h"
#include "quarantine.h"
#include "strangers.h"

typedef struct {
  uint64_t start;
  size_t size;
} RangeArguments;

// Registered host ranges, which are unregistered by their start alone.
static struct {
  uint64_t key;
  size_t value;
} *registered;

static Object whole_range(uint64_t start, uint64_t end) {
  return (Object){start, end - start, end, OBJECT_BLOCK, SPACE_GLOBAL};
}

static bool is_live_piece(const Block *block, Source source) {
  return block && block->source == source && !is_freed(block);
}

// Which of a graph's allocations has an address depends on how far the graph has run, so those that share
// addresses count as one.
Block *add_graph_block(Block block) {
  Block **others = blocks_between(block.object.base, block.object.limit);
  FOR_EACH(other, others) {
    Object old = (*other)->object;
    if ((*other)->source != SOURCE_GRAPH) continue;
    uint64_t start = old.base < block.object.base ? old.base : block.object.base;
    uint64_t end = old.base + old.size > block.object.base + block.object.size
                       ? old.base + old.size
                       : block.object.base + block.object.size;
    block.object =
        (Object){start, end - start, old.limit > block.object.limit ? old.limit : block.object.limit,
                 OBJECT_BLOCK, SPACE_GLOBAL};
  }
  arrfree(others);
  return blocks_add((Block){.object = block.object,
                            .source = SOURCE_GRAPH,
                            .context = block.context,
                            .allocation = block.allocation});
}

static Block *add_piece(Block like, uint64_t start, uint64_t end) {
  if (start >= end) return NULL;
  return blocks_add((Block){.object = whole_range(start, end),
                            .source = like.source,
                            .context = like.context,
                            .allocation = like.allocation,
                            .buffer_id = buffer_id_at(start)});
}

// Pieces that touch make one buffer, which kernels may run through from end to end.
static void after_map(Call *call) {
  const RangeArguments *range = call->arguments;
  Block like = {.source = call->hooks->variant, .context = current_context(), .allocation = trace_of(call)};
  if (!like.context || (like.source == SOURCE_REGISTERED && like.context->reads_pageable_memory)) return;
  uint64_t start = range->start;
  if (like.source == SOURCE_REGISTERED) hmput(registered, start, range->size);
  const Block *before = block_at(start - 1);
  const Block *after = block_at(start + range->size);
  add_piece(like, is_live_piece(before, like.source) ? before->object.base : start,
            is_live_piece(after, like.source) ? after->object.limit : start + range->size);
}

static void remove_piece(Call *call, uint64_t start, uint64_t end) {
  const Block *block = block_at(start);
  if (!is_live_piece(block, call->hooks->variant)) return;
  Block like = *block;
  Block *removed = add_piece(like, start, end);
  add_piece(like, like.object.base, start);
  add_piece(like, end, like.object.limit);
  if (removed) quarantine_add(removed, trace_of(call), NULL, false);
}

static void after_unmap(Call *call) {
  const RangeArguments *range = call->arguments;
  remove_piece(call, range->start, range->start + range->size);
}

static void after_unregister(Call *call) {
  uint64_t start = ARGUMENTS(call, RangeArguments)->start;
  remove_piece(call, start, start + hmget(registered, start));
  (void)hmdel(registered, start);
}

static void adopt_result(Call *call) {
  bool ignored = false;
  identify_argument(**(uint64_t *const *)call->arguments, false, &ignored);
}

static void before_ipc_close(Call *call) {
  Block *block = block_at(ARGUMENTS(call, RangeArguments)->start);
  if (!is_live_piece(block, SOURCE_ADOPTED) || !(block->context = current_context())) return;
  call->freed_buffer = block->buffer_id;
}

static void after_ipc_close(Call *call) {
  Block *block = block_at(ARGUMENTS(call, RangeArguments)->start);
  if (is_live_piece(block, SOURCE_ADOPTED) && block->buffer_id == call->freed_buffer)
    quarantine_add(block, trace_of(call), NULL, false);
}

const Hooks mapping_hooks[] = {
    {"cuMemMap", .after = after_map, .variant = SOURCE_MAPPED},
    {"cuMemUnmap", .after = after_unmap, .variant = SOURCE_MAPPED},
    {"cudaHostRegister", .after = after_map, .variant = SOURCE_REGISTERED},
    {"cuMemHostRegister", .after = after_map, .variant = SOURCE_REGISTERED},
    {"cudaHostUnregister", .after = after_unregister, .flags = HOOK_WAITS, .variant = SOURCE_REGISTERED},
    {"cuMemHostUnregister", .after = after_unregister, .flags = HOOK_WAITS, .variant = SOURCE_REGISTERED},
    {"cudaGetSymbolAddress", .after = adopt_result},
    {"cudaIpcOpenMemHandle", .after = adopt_result},
    {"cuIpcOpenMemHandle", .after = adopt_result},
    {"cudaIpcCloseMemHandle", .before = before_ipc_close, .after = after_ipc_close, .flags = HOOK_WAITS},
    {"cuIpcCloseMemHandle", .before = before_ipc_close, .after = after_ipc_close, .flags = HOOK_WAITS},
    {0},
};
