// Checks an access through a tensor map, a texture or a surface. The channel only lists those that reach
// beyond a live block, and the maps of launches whose proof has failed, so a correct program mostly finds
// none.
#include "judge.h"

static const Descriptor *find_descriptor(uint64_t key) {
#pragma nounroll
  for (uint32_t i = 0; i < channel()->header.descriptor_count; ++i)
    if (channel()->descriptors[i].key == key) return &channel()->descriptors[i];
  return 0;
}

// The hardware clips a box to the declared extents. Returns false if nothing is left of it.
static bool place_box(Inquiry inquiry, const Descriptor *descriptor, const int32_t *coordinates,
                      uint32_t rank) {
  inquiry->question.address = inquiry->question.origin = descriptor->base;
  inquiry->question.width = descriptor->element_bytes;
  if (descriptor->array_is_freed) {
    inquiry->question.origin = origin_tag(OBJECT_FREED_ARRAY, SPACE_GLOBAL);
    inquiry->question.object.base = descriptor->base;
    inquiry->question.object.size = descriptor->size;
    return true;
  }
#pragma nounroll
  for (uint32_t i = 0; rank == descriptor->rank && i < rank; ++i) {
    int64_t step = descriptor->dimensions[i].step;
    int64_t first = coordinates[i];
    int64_t end = first + descriptor->dimensions[i].box;
    if (end > (int64_t)descriptor->dimensions[i].extent) end = (int64_t)descriptor->dimensions[i].extent;
    if (first < 0) first += (int64_t)((uint32_t)(step - 1 - first) / (uint32_t)step) * step;
    if (first >= end) return false;
    inquiry->question.address += first * descriptor->dimensions[i].stride;
    inquiry->question.width +=
        (uint32_t)(end - 1 - first) / (uint32_t)step * step * descriptor->dimensions[i].stride;
  }
  return true;
}

static COLD bool judge_descriptor(Site *site, uint64_t handle, DescriptorKind kind,
                                  const int32_t *coordinates, uint32_t rank) {
  const Descriptor *descriptor = find_descriptor(
      kind == DESCRIPTOR_TENSOR_MAP ? tensor_map_key((const void *)handle) : handle_key(handle, kind));
  InquiryState state;
  Inquiry inquiry = (Inquiry)&state;
  inquiry->question.site = site;
  return !descriptor || !place_box(inquiry, descriptor, coordinates, rank) || __gpubounds_judge(inquiry, 0);
}

// `handle` is that of a texture or a surface, or the address of a tensor map. Returns whether the access is
// to be performed.
INLINED bool __gpubounds_check_descriptor(Site *site, uint64_t handle, DescriptorKind kind, bool runs,
                                          uint32_t rank, int32_t x, int32_t y, int32_t z, int32_t v,
                                          int32_t w) {
  if (__builtin_expect(!runs || !__gpubounds_channel || !channel()->header.descriptor_count, 1)) return true;
  return judge_descriptor(site, handle, kind, (const int32_t[RANK_LIMIT]){x, y, z, v, w}, rank);
}

static COLD uint32_t find_box_bytes(const void *map) {
  return box_bytes(find_descriptor(tensor_map_key(map)));
}

INLINED uint64_t __gpubounds_box_bytes(const void *map) {
  return __gpubounds_channel && channel()->header.descriptor_count ? find_box_bytes(map) : SMALLEST_BOX_BYTES;
}
