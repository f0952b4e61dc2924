#include "walk.h"

#include "cuda_calls.h"
#include "diagnose/shim.h"
#include "normalize/pointers.h"
#include <llvm-c/DebugInfo.h>

#include <stdlib.h>

enum { INITIAL_ELEMENT_LIMIT = 256 };

static bool is_address_kept(Value pointer) {
  FOR_USES(use, pointer) {
    Value user = LLVMGetUser(use);
    bool is_access = LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) ||
                     (LLVMIsAStoreInst(user) && operand(user, 0) != pointer);
    if (derived_from(user) == pointer ? is_address_kept(user) : !is_access && !is_cuda_allocation(user))
      return true;
  }
  return false;
}

static void lay_out(Walk *walk, HostObject *object, int64_t offset, Value constant, int *room) {
  LLVMTargetDataRef layout = walk->unit->layout;
  Type type = LLVMTypeOf(constant);
  bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
  if (LLVMIsNull(constant) || (!is_struct && LLVMGetTypeKind(type) != LLVMArrayTypeKind)) {
    write_memory(&walk->objects, &object->initial, moved(known_address(object), offset),
                 (int64_t)LLVMStoreSizeOfType(layout, type),
                 LLVMIsNull(constant) ? known_number(0) : host_value(&walk->evaluator, constant));
    return;
  }
  Value element = NULL;
  for (unsigned i = 0; --*room > 0 && (element = LLVMGetAggregateElement(constant, i)); ++i) {
    uint64_t within =
        is_struct ? LLVMOffsetOfElement(layout, type, i) : i * LLVMABISizeOfType(layout, LLVMTypeOf(element));
    lay_out(walk, object, offset + (int64_t)within, element, room);
  }
}

static Known constant_object(Walk *walk, Value origin, HostObjectKind kind, int64_t size, Value contents) {
  HostObject *object = new_object(&walk->objects, kind, origin, size);
  int room = INITIAL_ELEMENT_LIMIT;
  hmput(walk->values, origin, known_address(object));
  if (contents) lay_out(walk, object, 0, contents, &room);
  return known_address(object);
}

// Another file may define a weak variable differently, and may change any that is not static.
static Known global_address(Walk *walk, Value global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  uint64_t size = 0;
  bool is_final = !LLVMIsDeclaration(global) && linkage != LLVMWeakAnyLinkage;
  bool is_static = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
  bool is_on_device = is_final && LLVMIsUndef(LLVMGetInitializer(global));
  bool is_constant = is_final && (LLVMIsGlobalConstant(global) || (is_static && is_only_read(global)));
  Known address =
      constant_object(walk, global, is_constant ? HOST_CONSTANT : HOST_GLOBAL,
                      is_final && variable_size(walk->unit, global, &size) ? (int64_t)size : UNKNOWN_SIZE,
                      is_final ? LLVMGetInitializer(global) : NULL);
  object_of(address)->has_escaped = !is_constant && (is_on_device || is_address_kept(global));
  return address;
}

Known host_value(Evaluator *evaluator, Value value) {
  Walk *walk = (Walk *)evaluator;
  Type type = LLVMTypeOf(value);
  if (LLVMIsAConstantInt(value)) return compute(evaluator, value);
  ptrdiff_t known = hmgeti(walk->values, value);
  if (known >= 0) return walk->values[known].value;
  if (LLVMIsAGlobalVariable(value)) return global_address(walk, value);
  if (LLVMIsAFunction(value)) return constant_object(walk, value, HOST_CONSTANT, UNKNOWN_SIZE, NULL);
  if (!LLVMIsAConstant(value)) return unknown(type);
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
    return constant_object(walk, value, HOST_CONSTANT, UNKNOWN_SIZE, value);
  int64_t bits = 0;
  return shim_bits_of_constant(value, &bits) ? known_number(bits) : compute(evaluator, value);
}

const Stack *stack_at(Walk *walk, Value call) {
  Stack *stack = malloc(sizeof *stack);
  if (!stack) abort();
  *stack = (Stack){LLVMInstructionGetDebugLoc(call), walk->activation->stack};
  arrput(walk->stacks, stack);
  return stack;
}

// In one iteration of several, a condition that is not known may be what rules these values out.
bool may_speak(Walk *walk, const Paths *paths) {
  bool is_certain = !walk->rehearsals && (!walk->unrollings || is_whole_share(paths->share, 1));
  walk->has_withheld |= !is_certain;
  return is_certain;
}
