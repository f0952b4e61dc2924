// Follows the calls that make tensor maps, textures and surfaces, and the arrays behind the latter two.
#include "host/kernels/descriptors.h"

#include "hooks.h"
#include "host/ordering/ordering.h"

#include <driver_types.h>
#include <limits.h>
#include <sys/param.h>

// The calls for tiles and for im2col start alike.
typedef struct {
  const CUtensorMap *map;
  CUtensorMapDataType type;
  uint32_t rank;
  uint64_t base;
  const uint64_t *extents, *strides;
  const uint32_t *box, *steps;
  CUtensorMapInterleave interleave;
} TensorMapArguments;

// Zero for the packed types of less than a byte.
static uint32_t bytes_of_element(CUtensorMapDataType type) {
  static const uint8_t bytes[] = {
      [CU_TENSOR_MAP_DATA_TYPE_UINT8] = 1,       [CU_TENSOR_MAP_DATA_TYPE_UINT16] = 2,
      [CU_TENSOR_MAP_DATA_TYPE_UINT32] = 4,      [CU_TENSOR_MAP_DATA_TYPE_INT32] = 4,
      [CU_TENSOR_MAP_DATA_TYPE_UINT64] = 8,      [CU_TENSOR_MAP_DATA_TYPE_INT64] = 8,
      [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = 2,     [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = 4,
      [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = 8,     [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = 2,
      [CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ] = 4, [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32] = 4,
      [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ] = 4};
  return type < sizeof bytes ? bytes[type] : 0;
}

// For one of which only the first byte is known to be used.
static Descriptor start_alone(uint64_t key, uint64_t base) {
  return (Descriptor){.key = key, .base = base, .size = 1, .element_bytes = 1};
}

static void after_other_map(Call *call) {
  const TensorMapArguments *given = call->arguments;
  set_descriptor(NULL, start_alone(tensor_map_key(given->map), given->base));
}

static void after_tiled_map(Call *call) {
  const TensorMapArguments *given = call->arguments;
  uint32_t bytes = bytes_of_element(given->type);
  if (!bytes || given->interleave) {
    after_other_map(call);
    return;
  }
  Descriptor descriptor = {.key = tensor_map_key(given->map),
                           .base = given->base,
                           .size = bytes,
                           .element_bytes = bytes,
                           .rank = given->rank};
  for (uint32_t i = 0; i < given->rank; ++i) {
    uint64_t stride = i ? given->strides[i - 1] : bytes;
    // Without interleaving, the first step is ignored.
    descriptor.dimensions[i] = (__typeof__(*descriptor.dimensions)){given->extents[i], stride, given->box[i],
                                                                    i ? given->steps[i] : 1};
    uint64_t length = 0;
    if (__builtin_mul_overflow(given->extents[i] - 1, stride, &length) ||
        __builtin_add_overflow(descriptor.size, length, &descriptor.size))
      descriptor.size = UINT64_MAX;
  }
  set_descriptor(NULL, descriptor);
}

static void after_new_address(Call *call) {
  set_descriptor(NULL,
                 start_alone(tensor_map_key(HANDLE_ARGUMENT(call, 0)), (uint64_t)HANDLE_ARGUMENT(call, 1)));
}

static Descriptor linear_texture(uint64_t handle, const void *base, uint64_t size, uint32_t bytes) {
  if (!bytes || size < bytes) return start_alone(handle, (uint64_t)base);
  return (Descriptor){.key = handle,
                      .base = (uint64_t)base,
                      .size = size / bytes * bytes,
                      .element_bytes = bytes,
                      .rank = 1,
                      .dimensions = {{size / bytes, bytes, 1, 1}}};
}

static uint32_t bytes_of_channel(CUarray_format format) {
  switch (format) {
  case CU_AD_FORMAT_UNSIGNED_INT8:
  case CU_AD_FORMAT_SIGNED_INT8: return 1;
  case CU_AD_FORMAT_UNSIGNED_INT16:
  case CU_AD_FORMAT_SIGNED_INT16:
  case CU_AD_FORMAT_HALF: return 2;
  case CU_AD_FORMAT_UNSIGNED_INT32:
  case CU_AD_FORMAT_SIGNED_INT32:
  case CU_AD_FORMAT_FLOAT: return 4;
  default: return 0;
  }
}

// Of a mipmapped array, the first level gives the size. An unknown format counts as bytes.
static Descriptor over_array(uint64_t key, void *handle, bool is_mipmapped) {
  CUarray array = handle;
  CUDA_ARRAY3D_DESCRIPTOR shape;
  if ((is_mipmapped && driver.cuMipmappedArrayGetLevel(&array, handle, 0)) ||
      driver.cuArray3DGetDescriptor(&shape, array))
    return (Descriptor){.key = key};
  uint32_t bytes = MAX(bytes_of_channel(shape.Format) * shape.NumChannels, 1);
  return (Descriptor){.key = key,
                      .base = (uintptr_t)handle,
                      .size = shape.Width * MAX(shape.Height, 1) * MAX(shape.Depth, 1) * bytes,
                      .element_bytes = bytes,
                      .is_over_array = true};
}

// A hook's variant is the DescriptorKind.
static uint64_t new_key(const Call *call) {
  return handle_key(*(const uint64_t *)HANDLE_ARGUMENT(call, 0), call->hooks->variant);
}

static void set_texture(Descriptor descriptor) {
  if (current_context()) set_descriptor(current_context(), descriptor);
}

static void after_texture(Call *call) {
  uint64_t handle = new_key(call);
  const struct cudaResourceDesc *resource = HANDLE_ARGUMENT(call, 1);
  struct cudaChannelFormatDesc bits = resource->res.linear.desc;
  if (resource->resType == cudaResourceTypeLinear)
    set_texture(linear_texture(handle, resource->res.linear.devPtr, resource->res.linear.sizeInBytes,
                               (bits.x + bits.y + bits.z + bits.w) / CHAR_BIT));
  else if (resource->resType == cudaResourceTypePitch2D)
    set_texture(start_alone(handle, (uint64_t)resource->res.pitch2D.devPtr));
  else
    set_texture(
        over_array(handle, resource->res.array.array, resource->resType == cudaResourceTypeMipmappedArray));
}

static void after_driver_texture(Call *call) {
  uint64_t handle = new_key(call);
  const CUDA_RESOURCE_DESC *resource = HANDLE_ARGUMENT(call, 1);
  if (resource->resType == CU_RESOURCE_TYPE_LINEAR)
    set_texture(
        linear_texture(handle, (const void *)resource->res.linear.devPtr, resource->res.linear.sizeInBytes,
                       bytes_of_channel(resource->res.linear.format) * resource->res.linear.numChannels));
  else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D)
    set_texture(start_alone(handle, resource->res.pitch2D.devPtr));
  else
    set_texture(over_array(handle, resource->res.array.hArray,
                           resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY));
}

static void after_destroy(Call *call) {
  set_texture((Descriptor){.key = handle_key((uint64_t)HANDLE_ARGUMENT(call, 0), call->hooks->variant)});
}

static void after_array_free(Call *call) {
  note_array_freed((uint64_t)HANDLE_ARGUMENT(call, 0), trace_of(call));
  assume_all_finished();
}

#define FREES_ARRAY .after = after_array_free, .flags = HOOK_WAITS

const Hooks descriptor_hooks[] = {
    {"cuTensorMapEncodeTiled", .after = after_tiled_map},
    {"cuTensorMapEncodeIm2col", .after = after_other_map},
    {"cuTensorMapEncodeIm2colWide", .after = after_other_map},
    {"cuTensorMapReplaceAddress", .after = after_new_address},
    {"cudaCreateTextureObject", .after = after_texture, .variant = DESCRIPTOR_TEXTURE},
    {"cudaCreateSurfaceObject", .after = after_texture, .variant = DESCRIPTOR_SURFACE},
    {"cuTexObjectCreate", .after = after_driver_texture, .variant = DESCRIPTOR_TEXTURE},
    {"cuSurfObjectCreate", .after = after_driver_texture, .variant = DESCRIPTOR_SURFACE},
    {"cudaDestroyTextureObject", .after = after_destroy, .variant = DESCRIPTOR_TEXTURE},
    {"cudaDestroySurfaceObject", .after = after_destroy, .variant = DESCRIPTOR_SURFACE},
    {"cuTexObjectDestroy", .after = after_destroy, .variant = DESCRIPTOR_TEXTURE},
    {"cuSurfObjectDestroy", .after = after_destroy, .variant = DESCRIPTOR_SURFACE},
    {"cudaFreeArray", FREES_ARRAY},
    {"cudaFreeMipmappedArray", FREES_ARRAY},
    {"cuArrayDestroy", FREES_ARRAY},
    {"cuMipmappedArrayDestroy", FREES_ARRAY},
    {0},
};
