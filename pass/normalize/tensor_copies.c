#include "tensor_copies.h"

#include "common/descriptor.h"
#include "ir/build.h"
#include "markers.h"
#include "pointers.h"

Value build_box_bytes(Unit *unit, Value map) {
  if (opcode_of(map) == LLVMPtrToInt) map = operand(map, 0);
  int64_t offset = 0;
  uint64_t size = 0;
  Value parameter = is_pointer(map) ? strip_fields(unit, map, &offset) : map;
  if (!by_value_type(parameter) || !is_kernel(LLVMGetParamParent(parameter)) ||
      !variable_size(unit, parameter, &size) || offset < 0 || (uint64_t)offset + TENSOR_MAP_BYTES > size)
    return word(unit, SMALLEST_BOX_BYTES);
  return build_box_marker(unit, (PlanArgument){parameter_index(parameter), offset, TENSOR_MAP_BYTES});
}
