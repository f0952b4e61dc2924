#include "graph_memory.h"

#include "common/array.h"
#include "host/driver/sight.h"

#include <sys/param.h>

typedef struct {
  AddressRange range;
  bool is_freed;
} Allocation;

static Allocation *allocations; // In order of address. They do not overlap.
static struct {
  uint64_t key;
  const Trace *value;
} *releases;
static bool has_any;

bool any_graph_memory(void) { return has_any; }

bool is_graph_memory(uint64_t address) {
  const Block *block = has_any ? block_at(address) : NULL;
  return block && block->source == SOURCE_GRAPH;
}

// The position of the first that ends after `address`.
static size_t position_of(uint64_t address) {
  size_t low = 0;
  for (size_t high = arrlenu(allocations); low < high;) {
    size_t middle = low + (high - low) / 2;
    if (allocations[middle].range.start + allocations[middle].range.size <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static Allocation *allocation_at(uint64_t address) {
  size_t position = position_of(address);
  return position < arrlenu(allocations) && allocations[position].range.start <= address
             ? &allocations[position]
             : NULL;
}

// Returns where they were.
static size_t remove_overlapping(AddressRange range) {
  size_t first = position_of(range.start);
  size_t end = first;
  while (end < arrlenu(allocations) && allocations[end].range.start < range.start + range.size) ++end;
  if (end > first) arrdeln(allocations, first, end - first);
  return first;
}

Block *add_graph_block(Block block) {
  has_any = true;
  remove_overlapping((AddressRange){block.object.base, capacity_of(&block)});
  Block **others = blocks_between(block.object.base, block.object.limit);
  FOR_EACH(other, others) {
    Object old = (*other)->object;
    if ((*other)->source != SOURCE_GRAPH) continue;
    uint64_t start = MIN(old.base, block.object.base);
    uint64_t end = MAX(old.base + old.size, block.object.base + block.object.size);
    block.object = block_object(start, end - start, MAX(old.limit, block.object.limit) - end);
  }
  arrfree(others);
  return blocks_add((Block){.object = block.object,
                            .source = SOURCE_GRAPH,
                            .context = block.context,
                            .allocation = block.allocation});
}

void note_graph_release(uint64_t address, const Trace *release) { hmput(releases, address, release); }

void allocate_graph_memory(AddressRange range) {
  Allocation *same = allocation_at(range.start);
  if (same && same->range.start == range.start && same->range.size == range.size) {
    same->is_freed = false;
    return;
  }
  size_t position = remove_overlapping(range);
  arrins(allocations, position, ((Allocation){range, false}));
}

void free_graph_memory(uint64_t address) {
  Allocation *allocation = allocation_at(address);
  if (allocation && allocation->range.start == address) allocation->is_freed = true;
}

void forget_graph_memory(void) { arrfree(allocations); }

// Without the observer, code that is not checked could have launched the graph again.
bool is_freed_graph_memory(uint64_t address, Error *error) {
  const Allocation *allocation = allocation_at(address);
  if (!allocation || !allocation->is_freed || !is_graph_memory(address) || !sees_all_calls()) return false;
  *error = (Error){
      .kind = FAULT_USE_AFTER_FREE,
      .address = address,
      .object = {.base = allocation->range.start, .size = allocation->range.size, .kind = OBJECT_FREED_BLOCK},
      .allocation = block_at(address)->allocation,
      .release = hmget(releases, allocation->range.start)};
  return true;
}
