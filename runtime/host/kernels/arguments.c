#include "arguments.h"

#include "common/array.h"
#include "host/blocks/provenance.h"

enum { ARGUMENT_LIMIT = 1 << 16 }; // Once one is left out, none can be trusted.

static const uint64_t NOT_A_START = UINT64_MAX;

typedef struct {
  const Kernel *kernel;
  uint64_t root;
} Use;

typedef struct Argument {
  Use key;
  uint64_t value;
} Argument;

bool remember_arguments(const Kernel *kernel) {
  bool is_suspect = false;
  const Twin *twin = &kernel->twin;
  Context *context = kernel->context;
  for (uint32_t i = 0; twin->plan && i < twin->plan->root_count; ++i) {
    Use use = {kernel, root_pointer(&twin->proof, &plan_roots(twin->plan)[i])};
    const Block *block = slice_or_block_at(use.root);
    if (!block) continue;
    is_suspect |= twin->proof.findings[i] == ROOT_LEAVES_BLOCK &&
                  (block->source == SOURCE_SLICE || block->source == SOURCE_POOL);
    if (hmlen(context->arguments) == ARGUMENT_LIMIT) continue;
    bool is_start = block->object.base == use.root && origin_of(use.root).kind == ORIGIN_IN_PLACE;
    uint64_t size = is_start ? block->object.size : NOT_A_START;
    if (size > hmget(context->arguments, use)) hmput(context->arguments, use, size);
  }
  return is_suspect;
}

Object largest_argument(const Kernel *kernel, uint64_t root) {
  Context *context = kernel->context;
  Use use = {kernel, root};
  uint64_t size = hmlen(context->arguments) < ARGUMENT_LIMIT ? hmget(context->arguments, use) : 0;
  return size && size != NOT_A_START && !kernel->is_in_graph ? block_object(root, size, 0) : NO_OBJECT;
}

void forget_arguments(Context *context) { hmfree(context->arguments); }
