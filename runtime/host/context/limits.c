#include "limits.h"

#include "channel.h"
#include "common/heap_layout.h"
#include "progress.h"
#include "report/errors.h"
#include "transfers.h"
#include "waits.h"

#include <sys/param.h>

enum { STACK_GROWTH = 4 };
// The driver rounds small blocks up to classes that double, so padding can double what they take.
enum { HEAP_GROWTH = 2, HEAP_SPARE_BYTES = 4 << 20 };

static size_t present_limit(const Context *context, CUlimit limit) {
  size_t size = 0;
  context_enter(context);
  driver.cuCtxGetLimit(&size, limit);
  context_leave();
  return size;
}

void make_room_on_stack(Context *context) {
  Limits *limits = &context->limits;
  limits->wants_stack = true;
  size_t size = present_limit(context, CU_LIMIT_STACK_SIZE);
  if (size <= limits->raised_stack_size || !work_ends_soon(context, WORK_MAY_WAIT)) return;
  limits->stack_size = size;
  for (size_t extra = (STACK_GROWTH - 1) * size; extra >= size / 4 && extra; extra = extra / 4 * 3)
    if (set_stack_limit(context, size + extra)) break;
  limits->raised_stack_size = present_limit(context, CU_LIMIT_STACK_SIZE);
}

bool give_up_room_on_stack(Context *context) {
  Limits *limits = &context->limits;
  if (limits->raised_stack_size <= limits->stack_size ||
      present_limit(context, CU_LIMIT_STACK_SIZE) != limits->raised_stack_size)
    return false;
  limits->raised_stack_size = 0;
  return set_stack_limit(context, limits->stack_size);
}

static bool set_heap_limit(const Context *context, size_t size) {
  context_enter(context);
  CUresult result = driver.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, size);
  context_leave();
  return !result;
}

// Returns a device pointer, or null if the heap cannot grow.
static Heap *create_heap_record(Context *context) {
  size_t own_size = context->limits.heap_size = present_limit(context, CU_LIMIT_MALLOC_HEAP_SIZE);
  size_t size = HEAP_GROWTH * own_size + HEAP_SPARE_BYTES;
  Heap heap = {.cell_count = 2, .start = UINT64_MAX};
  while (heap.cell_count << HEAP_CELL_BITS < size + PAGE_BYTES) heap.cell_count *= 2;
  size_t block_bytes = heap.cell_count / 2 * sizeof(HeapBlock);
  size_t record_bytes = sizeof heap + block_bytes + heap.cell_count * sizeof(uint32_t);
  size_t available = free_memory(context);
  // The program needs the rest of the memory, as far as anyone knows.
  if (size - own_size + record_bytes > (available - MIN(own_size, available)) / 2 ||
      !set_heap_limit(context, size))
    return NULL;
  CUdeviceptr memory = allocate_on_device(context, record_bytes, record_bytes);
  heap.blocks = (HeapBlock *)(memory + sizeof heap);
  heap.owners = (uint32_t *)(memory + sizeof heap + block_bytes);
  if (memory) send_to_device(context, memory, &heap, sizeof heap);
  return (Heap *)memory;
}

void make_room_on_heap(Context *context) {
  if (context->limits.wants_heap) return;
  context->limits.wants_heap = true;
  context->header.heap = create_heap_record(context);
  send_header(context);
  if (!context->header.heap)
    report_note("gpubounds cannot enlarge the device heap, so blocks from malloc in kernels are not checked");
}

// The heap's limit can only be set while the heap is unused, so nothing is lost with the old record.
void note_limit_set(Context *context, CUlimit limit) {
  Limits *limits = &context->limits;
  if (limit == CU_LIMIT_STACK_SIZE) {
    limits->raised_stack_size = 0;
    if (limits->wants_stack) make_room_on_stack(context);
  } else if (limit == CU_LIMIT_MALLOC_HEAP_SIZE && limits->wants_heap) {
    limits->wants_heap = false;
    make_room_on_heap(context);
  }
}

size_t programs_limit(const Context *context, CUlimit limit, size_t answer) {
  const Limits *limits = &context->limits;
  if (limit == CU_LIMIT_MALLOC_HEAP_SIZE && limits->wants_heap) return limits->heap_size;
  return limit == CU_LIMIT_STACK_SIZE && answer == limits->raised_stack_size ? limits->stack_size : answer;
}
