#include "state.h"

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

static void lay_out(HostAnalysis *host, HostObject *object, int64_t offset, Value constant, int *room) {
  LLVMTargetDataRef layout = host->unit->layout;
  Type type = LLVMTypeOf(constant);
  bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
  if (LLVMIsNull(constant) || (!is_struct && LLVMGetTypeKind(type) != LLVMArrayTypeKind)) {
    write_memory(&host->objects, &object->initial, moved(abstract_address(object), offset),
                 (int64_t)LLVMStoreSizeOfType(layout, type),
                 LLVMIsNull(constant) ? abstract_number(0) : host_value(&host->evaluator, constant));
    return;
  }
  Value element = NULL;
  for (unsigned i = 0; --*room > 0 && (element = LLVMGetAggregateElement(constant, i)); ++i) {
    uint64_t within =
        is_struct ? LLVMOffsetOfElement(layout, type, i) : i * LLVMABISizeOfType(layout, LLVMTypeOf(element));
    lay_out(host, object, offset + (int64_t)within, element, room);
  }
}

static AbstractValue constant_object(HostAnalysis *host, Value origin, HostObjectKind kind, int64_t size,
                                     Value contents) {
  HostObject *object = new_object(&host->objects, kind, origin, size);
  int room = INITIAL_ELEMENT_LIMIT;
  hmput(host->values, origin, abstract_address(object));
  if (contents) lay_out(host, object, 0, contents, &room);
  return abstract_address(object);
}

// Another file may define a weak variable differently, and may change any that is not static.
static AbstractValue global_address(HostAnalysis *host, Value global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  uint64_t size = 0;
  bool is_final = !LLVMIsDeclaration(global) && linkage != LLVMWeakAnyLinkage;
  bool is_static = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
  bool is_on_device = is_final && LLVMIsUndef(LLVMGetInitializer(global));
  bool is_constant = is_final && (LLVMIsGlobalConstant(global) || (is_static && is_only_read(global)));
  AbstractValue address =
      constant_object(host, global, is_constant ? HOST_CONSTANT : HOST_GLOBAL,
                      is_final && variable_size(host->unit, global, &size) ? (int64_t)size : UNKNOWN_SIZE,
                      is_final ? LLVMGetInitializer(global) : NULL);
  object_of(address)->has_escaped = !is_constant && (is_on_device || is_address_kept(global));
  return address;
}

AbstractValue host_value(Evaluator *evaluator, Value value) {
  HostAnalysis *host = (HostAnalysis *)evaluator;
  Type type = LLVMTypeOf(value);
  if (LLVMIsAConstantInt(value)) return transfer(evaluator, value, decode(value));
  ptrdiff_t position = hmgeti(host->values, value);
  if (position >= 0) return host->values[position].value;
  if (LLVMIsAGlobalVariable(value)) return global_address(host, value);
  if (LLVMIsAFunction(value)) return constant_object(host, value, HOST_CONSTANT, UNKNOWN_SIZE, NULL);
  if (!LLVMIsAConstant(value)) return abstract_top(type);
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
    return constant_object(host, value, HOST_CONSTANT, UNKNOWN_SIZE, value);
  int64_t bits = 0;
  return shim_bits_of_constant(value, &bits) ? abstract_number(bits)
                                             : transfer(evaluator, value, decode(value));
}

const Stack *stack_at(HostAnalysis *host, Value call) {
  Stack *stack = malloc(sizeof *stack);
  if (!stack) abort();
  *stack = (Stack){LLVMInstructionGetDebugLoc(call), host->activation->stack};
  arrput(host->stacks, stack);
  return stack;
}

// In one iteration of several, a condition that is not known may be what rules these values out.
bool can_report(HostAnalysis *host, const State *state) {
  bool is_certain =
      !host->open_fixed_points && (!host->open_unrollings || keeps_frequency(state->frequency, 1));
  host->has_skipped_report |= !is_certain;
  return is_certain;
}
