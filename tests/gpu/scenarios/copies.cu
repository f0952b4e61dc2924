// Every way to copy or set memory is checked. Padding hides these overruns from CUDA.
#include "scenario.h"

#include <cuda.h>

static cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

SCENARIO(graph_nodes) {
  Buffer<char> p(1024), from(4096);
  const size_t size = fixed ? 1024 : 1088;
  cudaGraphNode_t node = nullptr;
  cudaMemsetParams set = {p, 0, 0, 1, size, 1};
  cudaGraphNodeParams any = {cudaGraphNodeTypeMemset};
  any.memset = {p, 0, 0, 1, size, 1};
  cudaGraphAddMemcpyNode1D(&node, new_graph(), nullptr, 0, p, from, size, cudaMemcpyDefault); // BUG: out-of-bounds
  REQUIRE(!cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &set) == fixed); // BUG: out-of-bounds
#if CUDA_VERSION >= 13000
  cudaGraphAddNode(&node, new_graph(), nullptr, nullptr, 0, &any); // BUG: out-of-bounds
#endif
}

SCENARIO(updated_node) {
  Buffer<char> p(1024), from(4096);
  cudaGraph_t graph = new_graph();
  cudaGraphExec_t run = nullptr;
  cudaGraphNode_t node = nullptr;
  const size_t size = fixed ? 1024 : 1088;
  OK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, p, from, 512, cudaMemcpyDefault));
  OK(cudaGraphInstantiate(&run, graph));
  cudaGraphExecMemcpyNodeSetParams1D(run, node, p, from, size, cudaMemcpyDefault); // BUG: out-of-bounds
}

SCENARIO(replay_copies_into_freed_block) {
  Buffer<char> other(1024), from(1024);
  char *p = nullptr;
  cudaGraph_t graph = new_graph();
  cudaGraphExec_t run = nullptr;
  cudaGraphNode_t node = nullptr;
  OK(cudaMalloc(&p, 1024));
  OK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, p, from, 1024, cudaMemcpyDefault));
  OK(cudaGraphInstantiate(&run, graph));
  OK(cudaGraphLaunch(run, nullptr));
  if (fixed) OK(cudaGraphExecMemcpyNodeSetParams1D(run, node, other, from, 1024, cudaMemcpyDefault));
  OK(cudaFree(p));
  OK(cudaGraphLaunch(run, nullptr)); // BUG: use-after-free
}

SCENARIO(batches) {
#if CUDA_VERSION < 13000
  std::exit(EXIT_SKIPPED);
#else
  Buffer<char> p(1024), from(4096);
  cudaStream_t stream = nullptr;
  const size_t sizes[] = {8, fixed ? size_t(1016) : 1024};
  void *targets[] = {p, p + 8};
  const void *sources[] = {from, from};
  cudaMemcpyAttributes order = {cudaMemcpySrcAccessOrderStream};
  size_t first = 0;
  cudaMemcpy3DBatchOp copy = {};
  copy.src.type = copy.dst.type = cudaMemcpyOperandTypePointer;
  copy.src.op.ptr.ptr = from;
  copy.dst.op.ptr.ptr = p;
  copy.extent = {64, 4, fixed ? size_t(4) : 5};
  copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  OK(cudaStreamCreate(&stream));
  REQUIRE(!cudaMemcpyBatchAsync(targets, sources, sizes, 2, &order, &first, 1, stream) == fixed); // BUG: out-of-bounds
  REQUIRE(!cudaMemcpy3DBatchAsync(1, &copy, 0, stream) == fixed); // BUG: out-of-bounds
#endif
}

SCENARIO(peer_and_driver_copies) {
  Buffer<char> p(1024), from(4096);
  const size_t rows = fixed ? 16 : 17;
  const auto to = (CUdeviceptr)p.data;
  cudaMemcpy3DPeerParms peer = {};
  peer.srcPtr = {from, 64, 64, rows};
  peer.dstPtr = {p, 64, 64, rows};
  peer.extent = {64, rows, 1};
  CUDA_MEMCPY2D flat = {};
  CUDA_MEMCPY3D volume = {};
  flat.srcMemoryType = flat.dstMemoryType = volume.srcMemoryType = volume.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  flat.srcDevice = volume.srcDevice = (CUdeviceptr)from.data;
  flat.dstDevice = volume.dstDevice = to;
  flat.srcPitch = flat.dstPitch = flat.WidthInBytes = volume.srcPitch = volume.dstPitch = volume.WidthInBytes = 64;
  flat.Height = volume.Depth = rows;
  volume.Height = volume.srcHeight = volume.dstHeight = 1;
  REQUIRE(!cudaMemcpy3DPeer(&peer) == fixed); // BUG: out-of-bounds
  REQUIRE(!cuMemcpy2D(&flat) == fixed); // BUG: out-of-bounds
  REQUIRE(!cuMemcpy3DAsync(&volume, nullptr) == fixed); // BUG: out-of-bounds
  REQUIRE(!cuMemsetD2D16(to, 64, 0, 32, rows) == fixed); // BUG: out-of-bounds
}
