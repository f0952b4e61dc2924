#include "copies.h"

#include "api_errors.h"
#include "graph_uses.h"
#include "hooks.h"
#include "host/blocks/graph_memory.h"
#include "host/blocks/identify.h"
#include "host/blocks/provenance.h"
#include "host/driver/sight.h"
#include "host/kernels/executables.h"
#include "host/ordering/ordering.h"

#include <cupti.h>

// Where a function has its arguments, counted from one; zero if it has none such. Each of those named here,
// and each before them, has a word to itself.
typedef struct {
  Copy (*decode)(const void *description); // If one struct describes the copy.
  unsigned description;
  unsigned target, source, width, height, target_pitch, source_pitch;
  unsigned element_size; // Zero for bytes.
  unsigned stream;
} Layout;

static uint64_t argument(const Call *call, unsigned position, uint64_t otherwise) {
  return position ? ARGUMENTS(call, uint64_t)[position - 1] : otherwise;
}

static Extent extent_of_volume(struct cudaPitchedPtr memory, struct cudaPos start, struct cudaExtent box) {
  return extent_of_box((uintptr_t)memory.ptr, memory.pitch, memory.ysize, (Bytes3){start.x, start.y, start.z},
                       (Bytes3){box.width, box.height, box.depth});
}

// With an array on either side the width counts its elements, so it is at least that many bytes.
static Copy decode_3d(const void *description) {
  const struct cudaMemcpy3DParms *copy = description;
  return (Copy){extent_of_volume(copy->srcPtr, copy->srcPos, copy->extent),
                extent_of_volume(copy->dstPtr, copy->dstPos, copy->extent)};
}

static Copy decode_peer_3d(const void *description) {
  const struct cudaMemcpy3DPeerParms *copy = description;
  return (Copy){extent_of_volume(copy->srcPtr, copy->srcPos, copy->extent),
                extent_of_volume(copy->dstPtr, copy->dstPos, copy->extent)};
}

// CUDA_MEMCPY3D_PEER has contexts in its reserved fields.
static Copy decode_driver_3d(const void *description) { return copy_of_3d(description); }

static Copy decode_driver_2d(const void *description) {
  const CUDA_MEMCPY2D *copy = description;
#define SIDE(side)                                                                                           \
  .side##XInBytes = copy->side##XInBytes, .side##Y = copy->side##Y, .side##Host = copy->side##Host,          \
  .side##MemoryType = copy->side##MemoryType, .side##Device = copy->side##Device,                            \
  .side##Pitch = copy->side##Pitch
  return copy_of_3d(&(CUDA_MEMCPY3D){SIDE(src), SIDE(dst), .WidthInBytes = copy->WidthInBytes,
                                     .Height = copy->Height, .Depth = 1});
}

// The runtime's parameters and both versions of the driver's begin alike.
static Copy decode_memset(const void *description) { return copy_of_memset(description); }

Copy copy_of_node_parameters(const void *parameters, bool is_runtimes) {
  const CUgraphNodeParams *drivers = parameters;
  const struct cudaGraphNodeParams *runtimes = parameters;
  if (drivers->type == CU_GRAPH_NODE_TYPE_MEMSET) return decode_memset(&drivers->memset);
  if (drivers->type != CU_GRAPH_NODE_TYPE_MEMCPY) return (Copy){0};
  return is_runtimes ? decode_3d(&runtimes->memcpy.copyParams) : copy_of_3d(&drivers->memcpy.copyParams);
}

static Copy copy_of_call(const Call *call) {
  const Layout *layout = call->hooks->details;
  const void *description = (const void *)argument(call, layout->description, 0);
  if (layout->decode) return description ? layout->decode(description) : (Copy){0};
  Bytes3 box = {argument(call, layout->width, 1) * (layout->element_size ? layout->element_size : 1),
                argument(call, layout->height, 1), 1};
  return (Copy){extent_of_box(argument(call, layout->source, 0), argument(call, layout->source_pitch, 0), 0,
                              (Bytes3){0}, box),
                extent_of_box(argument(call, layout->target, 0), argument(call, layout->target_pitch, 0), 0,
                              (Bytes3){0}, box)};
}

static bool check_extent(Call *call, Extent extent, uint32_t flags) {
  Error error;
  ExtentVerdict verdict = judge_extent(extent, flags, &error);
  if (verdict != EXTENT_FITS) report_misuse(call, error);
  return verdict == EXTENT_IS_REFUSED;
}

bool check_copy(Call *call, Copy copy) {
  bool is_refused = check_extent(call, copy.source, 0);
  return check_extent(call, copy.target, SITE_WRITES) || is_refused;
}

static CUstream stream_of_copy(const Call *call) {
  const Layout *layout = call->hooks->details;
  return stream_of(call, (CUstream)argument(call, layout->stream, 0));
}

static void before_copy(Call *call) { call->is_refused = check_copy(call, copy_of_call(call)); }

static void before_stream_copy(Call *call) {
  before_copy(call);
  const Layout *layout = call->hooks->details;
  if (any_graph_memory() && !(layout->stream && is_capturing(stream_of_copy(call))))
    check_copy_for_graph_memory(call, copy_of_call(call));
}

// Only in linear copies from the host: the gaps between the rows of others need not be mapped.
static void look_for_pointers(const Call *call) {
  const Layout *layout = call->hooks->details;
  Extent source = copy_of_call(call).source;
  const Block *block = block_at(source.pointer);
  if (source.pointer && !layout->decode && !layout->height &&
      (block ? block->source == SOURCE_PINNED
             : !buffer_id_at(source.pointer) && is_host_readable(source.pointer)))
    note_stored((const void *)source.pointer, source.size);
}

// A copy to ordinary host memory has ended when its call returns, whatever that is called.
static void after_copy(Call *call) {
  if (any_overshoot()) look_for_pointers(call);
  if (!is_following_streams()) return;
  CUstream stream = stream_of_copy(call);
  uint64_t target = copy_of_call(call).target.pointer;
  const Block *block = block_at(target);
  if (call->hooks->flags & HOOK_WAITS || (target && (!block || block->source == SOURCE_PINNED)))
    note_stream_synchronized(stream);
  else
    note_stream_work(stream);
}

static void after_update(Call *call) {
  Executable *executable = executable_of(HANDLE_ARGUMENT(call, 0));
  if (executable) replace_copy_node(executable, HANDLE_ARGUMENT(call, 1), copy_of_call(call));
}

static void before_set_3d(Call *call) {
  const cudaMemset3D_v3020_params *set = call->arguments;
  call->is_refused =
      check_extent(call, extent_of_volume(set->pitchedDevPtr, (struct cudaPos){0}, set->extent), SITE_WRITES);
}

// All versions of both interfaces begin alike.
static void before_batch(Call *call) {
  const uint64_t *targets = HANDLE_ARGUMENT(call, 0);
  const uint64_t *sources = HANDLE_ARGUMENT(call, 1);
  const size_t *sizes = HANDLE_ARGUMENT(call, 2);
  for (size_t i = 0; targets && sources && sizes && i < ARGUMENTS(call, size_t)[3]; ++i)
    call->is_refused |= check_copy(call, (Copy){{sources[i], 0, sizes[i]}, {targets[i], 0, sizes[i]}});
}

#if CUDA_VERSION >= 12080
// Lengths count elements, which are at least bytes.
static Extent extent_of_operand(CUmemcpy3DOperand operand, CUextent3D box) {
  if (operand.type != CU_MEMCPY_OPERAND_TYPE_POINTER) return (Extent){0};
  return extent_of_box(operand.op.ptr.ptr, operand.op.ptr.rowLength ? operand.op.ptr.rowLength : box.width,
                       operand.op.ptr.layerHeight ? operand.op.ptr.layerHeight : box.height, (Bytes3){0},
                       (Bytes3){box.width, box.height, box.depth});
}

static void before_batch_3d(Call *call) {
  _Static_assert(sizeof(CUDA_MEMCPY3D_BATCH_OP) == sizeof(struct cudaMemcpy3DBatchOp), "both are read alike");
  const CUDA_MEMCPY3D_BATCH_OP *copies = HANDLE_ARGUMENT(call, 1);
  for (size_t i = 0; copies && i < ARGUMENTS(call, size_t)[0]; ++i)
    call->is_refused |= check_copy(call, (Copy){extent_of_operand(copies[i].src, copies[i].extent),
                                                extent_of_operand(copies[i].dst, copies[i].extent)});
}
#endif

#define LAID_OUT(...)                                                                                        \
  .details = &(const Layout) { __VA_ARGS__ }
#define CHECKED(...) .before = before_copy, LAID_OUT(__VA_ARGS__)
#define QUEUED(...) .before = before_stream_copy, .after = after_copy, LAID_OUT(__VA_ARGS__)
#define WAITING(...) QUEUED(__VA_ARGS__), .flags = HOOK_WAITS
#define UPDATE(...) CHECKED(__VA_ARGS__), .after = after_update

// A function, and its form with a stream.
#define COPY(name, stream_at, ...)                                                                           \
  {name, WAITING(__VA_ARGS__)}, { name "Async", QUEUED(__VA_ARGS__, .stream = (stream_at)) }
#define SET(name, stream_at, ...)                                                                            \
  {name, QUEUED(__VA_ARGS__)}, { name "Async", QUEUED(__VA_ARGS__, .stream = (stream_at)) }
// A kind of node as it is added, changed, and changed in an executable. LAYOUT takes where its arguments
// begin.
#define NODE(api, kind, form, LAYOUT)                                                                        \
  {api "GraphAdd" kind "Node" form, CHECKED(LAYOUT(5))},                                                     \
      {api "Graph" kind "NodeSetParams" form, CHECKED(LAYOUT(2))}, {                                         \
    api "GraphExec" kind "NodeSetParams" form, UPDATE(LAYOUT(3))                                             \
  }

#define LINEAR(at) .target = (at), .source = (at) + 1, .width = (at) + 2
#define TO_SYMBOL(at) .source = (at) + 1, .width = (at) + 2
#define FROM_SYMBOL(at) .target = (at), .width = (at) + 2
#define VOLUME(at) .decode = decode_3d, .description = (at)
#define DRIVER_VOLUME(at) .decode = decode_driver_3d, .description = (at)
#define MEMSET(at) .decode = decode_memset, .description = (at)
#define FILL(size) .target = 1, .width = 3, .element_size = (size)
#define FILL_2D(size) .target = 1, .target_pitch = 2, .width = 4, .height = 5, .element_size = (size)

const Hooks copy_hooks[] = {
    COPY("cudaMemcpy", 5, LINEAR(1)),
    COPY("cudaMemcpyPeer", 6, .target = 1, .source = 3, .width = 5),
    COPY("cudaMemcpy2D", 8, .target = 1, .target_pitch = 2, .source = 3, .source_pitch = 4, .width = 5,
         .height = 6),
    COPY("cudaMemcpyToSymbol", 6, TO_SYMBOL(1)),
    COPY("cudaMemcpyFromSymbol", 6, FROM_SYMBOL(1)),
    COPY("cudaMemcpy2DToArray", 9, .source = 4, .source_pitch = 5, .width = 6, .height = 7),
    COPY("cudaMemcpy2DFromArray", 9, .target = 1, .target_pitch = 2, .width = 6, .height = 7),
    COPY("cudaMemcpyToArray", 7, .source = 4, .width = 5),
    COPY("cudaMemcpyFromArray", 7, .target = 1, .width = 5),
    COPY("cudaMemcpy3D", 2, VOLUME(1)),
    COPY("cudaMemcpy3DPeer", 2, .decode = decode_peer_3d, .description = 1),
    SET("cudaMemset", 4, FILL(1)),
    SET("cudaMemset2D", 6, FILL_2D(1)),
    {"cudaMemset3D", .before = before_set_3d},
    {"cudaMemset3DAsync", .before = before_set_3d},
    COPY("cuMemcpy", 4, LINEAR(1)),
    COPY("cuMemcpyHtoD", 4, LINEAR(1)),
    COPY("cuMemcpyDtoH", 4, LINEAR(1)),
    COPY("cuMemcpyDtoD", 4, LINEAR(1)),
    COPY("cuMemcpyPeer", 6, .target = 1, .source = 3, .width = 5),
    COPY("cuMemcpyHtoA", 5, .source = 3, .width = 4),
    COPY("cuMemcpyAtoH", 5, .target = 1, .width = 4),
    {"cuMemcpyDtoA", WAITING(.source = 3, .width = 4)},
    {"cuMemcpyAtoD", WAITING(.target = 1, .width = 4)},
    COPY("cuMemcpy2D", 2, .decode = decode_driver_2d, .description = 1),
    {"cuMemcpy2DUnaligned", WAITING(.decode = decode_driver_2d, .description = 1)},
    COPY("cuMemcpy3D", 2, DRIVER_VOLUME(1)),
    COPY("cuMemcpy3DPeer", 2, DRIVER_VOLUME(1)),
    SET("cuMemsetD8", 4, FILL(1)),
    SET("cuMemsetD16", 4, FILL(2)),
    SET("cuMemsetD32", 4, FILL(4)),
    SET("cuMemsetD2D8", 6, FILL_2D(1)),
    SET("cuMemsetD2D16", 6, FILL_2D(2)),
    SET("cuMemsetD2D32", 6, FILL_2D(4)),
    {"cuStreamWriteValue32", QUEUED(.stream = 1, .target = 2, .element_size = 4)},
    {"cuStreamWriteValue64", QUEUED(.stream = 1, .target = 2, .element_size = 8)},
    // These touch no byte, but CUDA refuses them for a block that was freed.
    BOTH_APIS("MemAdvise", CHECKED(.source = 1, .width = 2)),
    BOTH_APIS("MemPrefetchAsync", CHECKED(.source = 1, .width = 2)),
    BOTH_APIS("StreamAttachMemAsync", CHECKED(.source = 2, .width = 3)),
    BOTH_APIS("MemRangeGetAttribute", CHECKED(.source = 4, .width = 5)),
    BOTH_APIS("MemRangeGetAttributes", CHECKED(.source = 5, .width = 6)),
    BOTH_APIS("MemPoolExportPointer", CHECKED(.source = 2)),
    BOTH_APIS("IpcGetMemHandle", CHECKED(.source = 2)),
    {"cudaHostGetDevicePointer", CHECKED(.source = 2)},
    {"cuMemHostGetDevicePointer", CHECKED(.source = 2)},
    {"cudaHostGetFlags", CHECKED(.source = 2)},
    {"cuMemHostGetFlags", CHECKED(.source = 2)},
    {"cuPointerSetAttribute", CHECKED(.source = 3)},
    {"cuMemGetHandleForAddressRange", CHECKED(.source = 2)},
    BOTH_APIS("MemcpyBatchAsync", .before = before_batch),
#if CUDA_VERSION >= 12080
    BOTH_APIS("Memcpy3DBatchAsync", .before = before_batch_3d),
#endif
    NODE("cuda", "Memcpy", "", VOLUME),
    NODE("cuda", "Memcpy", "1D", LINEAR),
    NODE("cuda", "Memcpy", "ToSymbol", TO_SYMBOL),
    NODE("cuda", "Memcpy", "FromSymbol", FROM_SYMBOL),
    NODE("cuda", "Memset", "", MEMSET),
    NODE("cu", "Memcpy", "", DRIVER_VOLUME),
    NODE("cu", "Memset", "", MEMSET),
    {0},
};
