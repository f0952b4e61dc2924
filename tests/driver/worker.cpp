#include "worker.h"

#include <gpubounds.h>

#include <algorithm>
#include <atomic>
#include <sys/mman.h>

enum { WORD = sizeof(unsigned), USED_WORDS = 300, SEGMENT_WORDS = 1024, RESULT_WORDS = 1 << 16 };
enum { STEPS = 25, BLOCK_LIMIT = 10, MEBIBYTE = 1 << 20 };
static const unsigned EVERYWHERE = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;

Worker::Worker(const World &world, unsigned seed) : world(world), random(seed) {
  // A context's lanes are a non-blocking stream, and a blocking or the legacy one.
  for (const Context &context : world.contexts)
    for (unsigned flags : {CU_STREAM_NON_BLOCKING, CU_STREAM_DEFAULT}) {
      bool is_legacy = flags == CU_STREAM_DEFAULT && !context.green && below(2);
      Lane &added =
          lanes.emplace_back(Lane{&context, is_legacy ? nullptr : context.create_stream(flags), nullptr, 0});
      CALL(cuEventCreate(&added.event, CU_EVENT_DISABLE_TIMING));
      CALL(cuMemAlloc(&added.cell, sizeof(CUdeviceptr)));
    }
  lane = lanes.data();
  lane->context->make_current();
  CUmemPoolProps properties = {};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CALL(cuMemPoolCreate(&pool, &properties));
  CALL(cuMemAlloc(&segment, SEGMENT_WORDS * size_t{WORD}));
  CALL(cuMemHostAlloc((void **)&results, RESULT_WORDS * size_t{WORD}, EVERYWHERE));
  CALL(cuMemHostAlloc((void **)&mailbox, sizeof *mailbox, EVERYWHERE));
}

void Worker::close() {
  lane->context->make_current();
  for (const Block &block : blocks) release(block, ANYTHING);
  drop_graph();
  settle();
  for (const Lane &each : lanes) {
    each.context->make_current();
    if (each.stream) CALL(cuStreamDestroy(each.stream));
    CALL(cuEventDestroy(each.event));
    CALL(cuMemFree(each.cell));
  }
  lanes[0].context->make_current();
  CALL(cuMemPoolDestroy(pool));
  CALL(cuMemFree(segment));
  CALL(cuMemFreeHost(results));
  CALL(cuMemFreeHost((void *)mailbox));
}

bool Worker::can_use(const Block &block) const {
  return block.kind >= MANAGED || block.context->device == lane->context->device || world.has_peer_access;
}

// Other copies may be staged, and so wait.
bool Worker::can_copy(const Block &block) const {
  return block.kind < MANAGED && block.context->owner == lane->context->owner;
}

// Null if the one that it picks is out of the lane's reach.
Worker::Block *Worker::any_block() {
  Block *block = blocks.empty() ? nullptr : &blocks[below(blocks.size())];
  if (!block || !can_use(*block)) return nullptr;
  block->is_shared |= block->context != lane->context;
  block->is_in_graph |= is_capturing;
  return block;
}

void Worker::move_to(Lane &next) {
  if (&next == lane) return;
  CALL(cuEventRecord(lane->event, lane->stream));
  next.context->make_current();
  CALL(cuStreamWaitEvent(next.stream, lane->event, 0));
  lane = &next;
}

// For one call that names its stream. The legacy stream is always the current context's.
void Worker::make_any_context_current() {
  if (lane->stream) world.contexts[below(world.contexts.size())].make_current();
}

void Worker::synchronize() {
  if (below(2)) {
    CALL(cuStreamSynchronize(lane->stream));
    return;
  }
  CALL(cuEventRecord(lane->event, lane->stream));
  CALL(cuEventSynchronize(lane->event));
}

void Worker::settle() {
  lane->context->make_current();
  synchronize();
  const unsigned *word = results;
  for (int count : result_counts) {
    unsigned sum = 0;
    while (count--) sum = sum * 31 + *word++;
    note("checksum", sum);
  }
  result_counts.clear();
  results_used = 0;
}

template <class... Arguments> void Worker::launch(Kernel kernel, int threads, Arguments... arguments) {
  lane->context->launch(kernel, lane->stream, threads, below(8) ? 32 << below(3) : 1024, arguments...);
}

Worker::Block Worker::allocate(Kind kind, size_t size) {
  Block block = {kind, lane->context, 0, size, 0, 0, lane->context->green != nullptr, false};
  void *host = nullptr;
  switch (kind) {
  case DEVICE: CALL(cuMemAlloc(&block.start, size)); break;
  case MANAGED: CALL(cuMemAllocManaged(&block.start, size, CU_MEM_ATTACH_GLOBAL)); break;
  case PITCHED:
    CALL(cuMemAllocPitch(&block.start, &block.size, std::min<size_t>(size, 4000), size / 4000 + 1, WORD));
    block.size *= size / 4000 + 1;
    break;
  case DEFAULT_POOL:
  case OWN_POOL:
    make_any_context_current();
    if (kind == OWN_POOL && lane->context->device == 0)
      CALL(cuMemAllocFromPoolAsync(&block.start, size, pool, lane->stream));
    else
      CALL(cuMemAllocAsync(&block.start, size, lane->stream));
    lane->context->make_current();
    break;
  case REGISTERED:
    host = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CALL(cuMemHostRegister(host, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    break;
  default: CALL(cuMemAllocHost(&host, size));
  }
  if (host) block.start = (CUdeviceptr)host;
  block.count = std::min<size_t>(block.size / WORD, USED_WORDS);
  block.first = below(3) ? block.size / WORD - block.count : 0;
  launch(SCALE, block.count, block.start, block.first, block.count, 0U);
  return block;
}

void Worker::release(const Block &block, Licence licence) {
  if (block.is_in_graph) drop_graph();
  bool is_ordered = block.is_pooled() || (block.kind == DEVICE && (licence < WAITING || !below(4)));
  // The free goes to a stream of the block's context, or relies on the wait for that context.
  move_to(lanes[2 * (block.context - world.contexts.data()) + below(2)]);
  if (is_ordered) {
    if (block.is_pooled()) make_any_context_current();
    CALL(cuMemFreeAsync(block.start, lane->stream));
    lane->context->make_current();
    return;
  }
  if (block.is_shared || block.kind == REGISTERED) synchronize();
  if (block.kind == PINNED) {
    CALL(cuMemFreeHost((void *)block.start));
  } else if (block.kind == REGISTERED) {
    CALL(cuMemHostUnregister((void *)block.start));
    munmap((void *)block.start, block.size);
  } else {
    CALL(cuMemFree(block.start));
  }
}

void Worker::drop_graph() {
  if (graph) CALL(cuGraphExecDestroy(graph));
  graph = nullptr;
  for (Block &block : blocks) block.is_in_graph = false;
}

void Worker::compute(const Block &block) {
  // Now and then the pointer is shifted by a lower bound. An odd one cannot make it another block's start.
  int shift = below(8) || !world.has("shifts") ? 0 : 1 + 2 * below(below(2) ? 8 : 100000);
  CUdeviceptr root = block.start - shift * size_t{WORD};
  int first = block.first + shift;
  switch (below(4)) {
  case 0: return launch(SCALE, block.count, root, first, block.count, any_word());
  case 1: return launch(SCALE, block.count, block.data(), 0, block.count, any_word());
  case 2:
    return launch(world.has("recursion") ? RECURSE : SCALE, block.count, root, first, block.count,
                  any_word());
  default:
    CALL(cuMemsetD32Async(lane->cell, root, 1, lane->stream));
    CALL(cuMemsetD32Async(lane->cell + WORD, root >> 32, 1, lane->stream));
    launch(FOLLOW, block.count, lane->cell, first, block.count, any_word());
  }
}

void Worker::read_back(const Block &block) {
  unsigned *to = results + results_used;
  if (can_copy(block) && below(2))
    CALL(cuMemcpyDtoHAsync(to, block.data(), block.count * size_t{WORD}, lane->stream));
  else
    launch(GATHER, block.count, to, block.data(), block.count, block.count - 1);
  result_counts.push_back(block.count);
  results_used += block.count;
}

void Worker::query(const Block &block) {
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned value = 0;
  CUdeviceptr inside = block.start + below(block.size);
  for (CUpointer_attribute attribute : {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL}) {
    CALL(cuPointerGetAttribute(&value, attribute, inside));
    note("attribute", value);
  }
  if (!can_copy(block) || block.is_pooled()) return;
  if (below(2) || !world.has("sizes")) {
    CALL(cuMemGetAddressRange(&start, &size, inside));
  } else {
    CALL(cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, inside));
    CALL(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, inside));
  }
  note("range offset", inside - start);
  note("range size", size);
}

void Worker::step_allocate(Licence licence) {
  Kind usual = below(2) ? DEVICE : DEFAULT_POOL;
  Kind kind = below(2) ? usual : Kind(below(licence < WAITING ? PINNED : KINDS));
  // Exact multiples of the driver's granules leave no room for padding.
  size_t sizes[] = {WORD + below(2000), 512 * (1 + below(8)), WORD + below(100000), MEBIBYTE * (1 + below(4)),
                    MEBIBYTE + below(2 * size_t{MEBIBYTE})};
  if (blocks.size() < BLOCK_LIMIT) blocks.push_back(allocate(kind, sizes[below(kind < MANAGED ? 5 : 3)]));
}

void Worker::step_free(Licence licence) {
  if (blocks.empty()) return;
  auto block = blocks.begin() + below(blocks.size());
  if (licence < WAITING && (block->is_in_graph || (block->kind != DEVICE && !block->is_pooled()))) return;
  if (can_use(*block)) {
    block->is_shared |= block->context != lane->context;
    read_back(*block);
  }
  release(*block, licence);
  blocks.erase(block);
}

void Worker::step_copy() {
  const Block *to = any_block();
  const Block *from = any_block();
  if (!to || !can_copy(*to)) return;
  if (!from || from == to) {
    CALL(cuMemsetD8Async(to->data(), any_word(), to->count * size_t{WORD}, lane->stream));
    return;
  }
  int count = std::min(to->count, from->count);
  if (can_copy(*from))
    CALL(cuMemcpyDtoDAsync(to->data(), from->data(), count * size_t{WORD}, lane->stream));
  else
    launch(GATHER, count, to->data(), from->data(), count, count - 1);
}

// As a caching allocator does, it takes the slice back while the work on it is still queued.
void Worker::step_slice() {
  int count = 1 + below(USED_WORDS);
  Block slice = {DEVICE,
                 lanes[0].context,
                 segment + 16 * below((SEGMENT_WORDS - USED_WORDS) / 4),
                 count * size_t{WORD},
                 0,
                 count,
                 false,
                 false};
  if (!can_use(slice) || !world.has("slices")) return;
  gpubounds_slice_allocated((void *)slice.start, slice.size);
  launch(SCALE, count, slice.start, 0, count, 0U);
  compute(slice);
  read_back(slice);
  gpubounds_slice_freed((void *)slice.start);
}

void Worker::step_replay() {
  if (!graph) return;
  move_to(*graph_lane);
  make_any_context_current();
  CALL(cuGraphLaunch(graph, lane->stream));
  lane->context->make_current();
}

void Worker::step_ask(Licence licence) {
  size_t value = 0;
  size_t total = 0;
  cuuint64_t used = 0;
  CALL(cuCtxGetLimit(&value, below(2) ? CU_LIMIT_STACK_SIZE : CU_LIMIT_MALLOC_HEAP_SIZE));
  note("limit", value);
  if (licence < NON_WAITING) return;
  CALL(cuMemGetInfo(&value, &total));
  CALL(cuStreamDestroy(lane->context->create_stream()));
  CUdeviceptr reserved = 0;
  CALL(cuMemAddressReserve(&reserved, 2 * size_t{MEBIBYTE}, 0, 0, 0));
  CALL(cuMemAddressFree(reserved, 2 * size_t{MEBIBYTE}));
  if (licence >= WAITING) synchronize();
  CALL(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  if (licence >= WAITING && world.has("sizes")) note("pool use", used);
  if (licence == ANYTHING && below(2)) CALL(cuCtxSynchronize());
}

void Worker::step(Licence licence) {
  const Block *block = nullptr;
  switch (below(licence == CAPTURE_SAFE ? 9 : 14)) {
  case 0:
  case 1: return move_to(lanes[below(lanes.size())]);
  case 2:
  case 3:
    if ((block = any_block())) compute(*block);
    return;
  case 4:
    if (!(block = any_block())) return;
    read_back(*block);
    return query(*block);
  case 5: return step_copy();
  case 6: return step_slice();
  case 7: return step_replay();
  case 8: return step_ask(licence);
  case 9:
  case 10: return step_free(licence);
  default: return step_allocate(licence);
  }
}

void Worker::take_steps(Licence licence) {
  lane->context->make_current();
  for (int i = 0; i < STEPS; ++i) step(licence);
}

void Worker::begin_capture(CUstreamCaptureMode mode) {
  lane->context->make_current();
  drop_graph();
  // A blocking stream would bar the others from the legacy one.
  move_to(lanes[2 * below(world.contexts.size())]);
  blocks.push_back(allocate(DEVICE, WORD + below(5000)));
  blocks.back().is_in_graph = true;
  CALL(cuStreamBeginCapture(lane->stream, mode));
  is_capturing = true;
  compute(blocks.back());
}

void Worker::end_capture() {
  lane->context->make_current();
  for (size_t left = below(6); left; --left) {
    step_copy();
    if (const Block *block = any_block()) compute(*block);
  }
  CUgraph captured = nullptr;
  CALL(cuStreamEndCapture(lane->stream, &captured));
  is_capturing = false;
  CALL(cuGraphInstantiate(&graph, captured, 0));
  graph_lane = lane;

  CUgraphNode nodes[64];
  size_t count = std::size(nodes);
  size_t own_kernels = 0;
  CALL(cuGraphGetNodes(captured, nodes, &count));
  for (size_t i = 0; i < count; ++i) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS node = {};
    CALL(cuGraphNodeGetType(nodes[i], &type));
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) CALL(cuGraphKernelNodeGetParams(nodes[i], &node));
    own_kernels += std::count(lane->context->kernels, lane->context->kernels + KERNELS, node.func);
  }
  note("nodes with the program's kernels", own_kernels);
  CALL(cuGraphDestroy(captured));
  step_replay();
}

void Worker::start_resident(bool has_follower) {
  resident_lane = &lanes[below(lanes.size())];
  const Context *context = resident_lane->context;
  resident_stream = context->create_stream();
  context->start_resident(resident_stream, mailbox);
  // With few hardware queues, other streams' work gets stuck behind this.
  if (has_follower) context->launch(SCALE, resident_stream, 1, 1, resident_lane->cell, 0, 0, 0U);
}

// The kernel is handed a block that is younger than itself.
void Worker::release_resident() {
  CUdeviceptr block = 0;
  unsigned words = 1 + below(below(2) ? 500 : MEBIBYTE);
  unsigned mark = 0;
  resident_lane->context->make_current();
  CALL(cuMemAlloc(&block, words * size_t{WORD}));
  mailbox->index = words - 1;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  mailbox->target = (unsigned *)block;
  CALL(cuMemcpyDtoHAsync(&mark, block + (words - 1) * size_t{WORD}, WORD, resident_stream));
  CALL(cuStreamSynchronize(resident_stream));
  note(mailbox->state == RESIDENT_GAVE_UP ? "ADDED WAIT: the resident kernel gave up"
                                          : "resident kernel wrote",
       mark);
  CALL(cuStreamDestroy(resident_stream));
  CALL(cuMemFree(block));
}

// Two such blocks do not fit into the fake device together.
void Worker::use_most_memory() {
  lane->context->make_current();
  for (int round = 0; round < 2; ++round) {
    Kind kind = Kind(below(OWN_POOL));
    Block block = allocate(kind, (560 + below(200)) * MEBIBYTE);
    compute(block);
    read_back(block);
    release(block, ANYTHING);
    synchronize();
  }
}
