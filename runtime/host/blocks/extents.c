#include "extents.h"

#include "identify.h"
#include "provenance.h"

// The bytes from the first to the last of `rows` rows.
static uint64_t span_of(uint64_t width, uint64_t rows, uint64_t pitch) {
  uint64_t span = 0;
  if (!width || !rows) return 0;
  return __builtin_mul_overflow(rows - 1, pitch, &span) || __builtin_add_overflow(span, width, &span)
             ? UINT64_MAX
             : span;
}

Extent extent_of_box(uint64_t pointer, uint64_t pitch, uint64_t height, Bytes3 start, Bytes3 box) {
  return (Extent){pointer, (start.z * height + start.y) * pitch + start.x,
                  span_of(span_of(box.x, box.y, pitch), box.z, height * pitch)};
}

static uint64_t pointer_of(CUmemorytype type, const void *host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
}

Copy copy_of_3d(const CUDA_MEMCPY3D *copy) {
  Bytes3 box = {copy->WidthInBytes, copy->Height, copy->Depth};
  return (Copy){extent_of_box(pointer_of(copy->srcMemoryType, copy->srcHost, copy->srcDevice), copy->srcPitch,
                              copy->srcHeight, (Bytes3){copy->srcXInBytes, copy->srcY, copy->srcZ}, box),
                extent_of_box(pointer_of(copy->dstMemoryType, copy->dstHost, copy->dstDevice), copy->dstPitch,
                              copy->dstHeight, (Bytes3){copy->dstXInBytes, copy->dstY, copy->dstZ}, box)};
}

Copy copy_of_memset(const CUDA_MEMSET_NODE_PARAMS *set) {
  return (Copy){.target = {set->dst, 0, span_of(set->width * set->elementSize, set->height, set->pitch)}};
}

Copy copy_of_node(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUDA_MEMCPY3D copy;
  CUDA_MEMSET_NODE_PARAMS set;
  driver.cuGraphNodeGetType(node, &type);
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY && !driver.cuGraphMemcpyNodeGetParams(node, &copy))
    return copy_of_3d(&copy);
  if (type == CU_GRAPH_NODE_TYPE_MEMSET && !driver.cuGraphMemsetNodeGetParams(node, &set))
    return copy_of_memset(&set);
  return (Copy){0};
}

ExtentVerdict judge_extent(Extent extent, uint32_t flags, Error *error) {
  uint64_t address = extent.pointer + extent.offset;
  if (!extent.size || !extent.pointer) return EXTENT_FITS;
  uint64_t home = origin_of(extent.pointer).home;
  Block *block = block_at(home);
  // A pointer that the host has shifted may still be any host memory, or the driver's own.
  if (!block || block->source == SOURCE_WILD ||
      (home != extent.pointer && is_host_readable(address) && !block_at(address)))
    return EXTENT_FITS;
  // A pool's owner may fill or copy all of it at once.
  const Block *slice = home == block->object.base ? block : slice_or_block_at(home);
  if (!is_freed(slice) && object_holds(slice->object, address, extent.size)) return EXTENT_FITS;
  if (!confirm_block(block)) return EXTENT_FITS;
  // A registered range is part of a host buffer of any size, and a freed address may have become host memory.
  if (block->source == SOURCE_REGISTERED || (is_freed(block) && !block->is_held && is_host_readable(address)))
    return EXTENT_FITS;
  *error = (Error){.kind = is_freed(slice) ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS,
                   .address = address,
                   .size = extent.size,
                   .flags = flags,
                   .object = slice->object,
                   .allocation = slice->allocation,
                   .release = slice->release};
  return slice == block && block_at(address) == block ? EXTENT_IS_REFUSED : EXTENT_IS_FAULTY;
}
