// directed PTX SCENARIO: small programs for the fake driver with two devices. run.py has their outcomes.
#include "gpu.h"

#include <map>

enum { WORDS = 64, BYTES = WORDS * sizeof(unsigned) };

static Context first, second;

static CUdeviceptr allocate_in(const Context &context) {
  CUdeviceptr block = 0;
  context.make_current();
  CALL(cuMemAlloc(&block, BYTES));
  return block;
}

static void fill(const Context &context, CUstream stream, CUdeviceptr block) {
  context.make_current();
  context.launch(SCALE, stream, WORDS, 32, block, 0, int{WORDS}, 0U);
}

static void touch_peer(bool is_stored, bool has_access) {
  CUdeviceptr block = allocate_in(second);
  CUdeviceptr cell = allocate_in(first);
  CALL(cuMemcpyHtoD(cell, &block, sizeof block));
  // What the runtime learns before peer access must not outlast it.
  first.launch(FOLLOW, nullptr, 1, 1, cell, 0, 0, 1U);
  if (has_access) CALL(cuCtxEnablePeerAccess(second.handle, 0));
  first.launch(is_stored ? FOLLOW : SCALE, nullptr, WORDS, 32, is_stored ? cell : block, 0, int{WORDS}, 1U);
  CALL(cuCtxSynchronize());
  CALL(cuMemFree(cell));
  CALL(cuMemFree(block));
}

static void allocate_on_other_stream(const Context &user) {
  CUdeviceptr block = 0;
  CUstream stream = second.create_stream();
  first.make_current();
  CALL(cuMemAllocAsync(&block, BYTES, stream));
  CALL(cuStreamSynchronize(stream));
  fill(user, nullptr, block);
  CALL(cuCtxSynchronize());
  CALL(cuMemFreeAsync(block, stream));
  CALL(cuStreamSynchronize(stream));
}

static void replay_from_other_context() {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUstream stream = first.create_stream();
  CUdeviceptr block = allocate_in(first);
  CALL(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  fill(first, stream, block);
  CALL(cuStreamEndCapture(stream, &graph));
  CALL(cuGraphInstantiate(&executable, graph, 0));
  CALL(cuGraphLaunch(executable, stream));
  CALL(cuMemFree(block));
  second.make_current();
  CALL(cuGraphLaunch(executable, stream));
  CALL(cuStreamSynchronize(stream));
}

// The primary context runs the kernel too, before and after, since the two share its module.
static void overrun_in_green_context() {
  Context green = green_context_of(first);
  CUstream stream = green.create_stream();
  CUdeviceptr block = allocate_in(green);
  green.launch(GATHER, stream, 1, 1, block, block, 0, 0U);
  first.make_current();
  first.launch(GATHER, nullptr, 1, 1, block, block, 0, 0U);
  green.make_current();
  green.launch(GATHER, stream, WORDS, 32, block + sizeof(unsigned), block, int{WORDS}, 0U);
  CALL(cuStreamSynchronize(stream));
  CALL(cuStreamDestroy(stream));
  fill(first, nullptr, block);
  CALL(cuGreenCtxDestroy(green.green));
  CALL(cuMemFree(block));
}

// These two test the fake driver itself.
static void wait_beside_resident(bool copies) {
  Mailbox *mailbox = nullptr;
  CUdeviceptr block = allocate_in(first);
  CUstream stream = first.create_stream();
  CALL(cuMemAllocHost((void **)&mailbox, sizeof *mailbox));
  first.start_resident(stream, mailbox);
  fill(first, stream, block);
  if (copies) CALL(cuMemcpyHtoD(block, &block, sizeof block));
  CALL(cuMemFree(block));
}

static void synchronize_in_capture() {
  CALL(cuStreamBeginCapture(first.create_stream(), CU_STREAM_CAPTURE_MODE_RELAXED));
  CALL(cuMemFree(allocate_in(first)));
  CALL(cuCtxSynchronize());
}

int main(int count, char **arguments) {
  const std::map<std::string, void (*)()> scenarios = {
      {"peer_argument", [] { touch_peer(false, false); }},
      {"peer_stored", [] { touch_peer(true, false); }},
      {"peer_argument_with_access", [] { touch_peer(false, true); }},
      {"peer_stored_with_access", [] { touch_peer(true, true); }},
      {"pool_block_on_stream_device", [] { allocate_on_other_stream(second); }},
      {"pool_block_on_current_device", [] { allocate_on_other_stream(first); }},
      {"graph_from_other_context", replay_from_other_context},
      {"green_context", overrun_in_green_context},
      {"free_beside_resident", [] { wait_beside_resident(false); }},
      {"copy_behind_resident", [] { wait_beside_resident(true); }},
      {"synchronize_in_capture", synchronize_in_capture}};
  if (count != 3 || !scenarios.count(arguments[2])) return EXIT_FAILURE;
  CALL(cuInit(0));
  first = open_context(0, true, arguments[1]);
  second = open_context(1, true, arguments[1]);
  scenarios.find(arguments[2])->second();
}
