#include "accesses.h"

#include "common/site.h"
#include "ir/build.h"
#include "markers.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { WIDEST_ACCESS = 16 }; // No instruction needs more alignment, whatever the type asks for.

static uint32_t needed_alignment(uint64_t declared) {
  if (!declared) return 1;
  return declared < WIDEST_ACCESS ? declared : WIDEST_ACCESS;
}

static void mark_typed(Unit *unit, Value instruction, unsigned index, Type type, uint64_t alignment,
                       uint32_t flags) {
  Value pointer = operand(instruction, index);
  if (LLVMIsAAllocaInst(pointer) && LLVMGetAllocatedType(pointer) == type) return; // A variable, by its name.
  uint64_t width = LLVMStoreSizeOfType(unit->layout, type);
  mark_operand(unit, instruction, index,
               (AccessShape){word(unit, width), needed_alignment(alignment), flags});
}

static uint32_t argument_alignment(Value call, unsigned index) {
  LLVMAttributeRef attribute = argument_attribute(call, index, "align");
  return attribute ? needed_alignment(LLVMGetEnumAttributeValue(attribute)) : 1;
}

static void mark_memory_intrinsic(Unit *unit, Value call) {
  Value length = operand(call, 2);
  if (!LLVMIsAMemSetInst(call))
    mark_operand(unit, call, 1, (AccessShape){length, argument_alignment(call, 1), 0});
  mark_operand(unit, call, 0, (AccessShape){length, argument_alignment(call, 0), SITE_WRITES});
}

// Passing a struct by value reads it. That read becomes a copy, which can be checked like any other.
static void copy_by_value_arguments(Unit *unit, Value call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i) {
    LLVMAttributeRef by_value = argument_attribute(call, i, "byval");
    if (!by_value || LLVMIsAAllocaInst(operand(call, i))) continue;
    Type type = LLVMGetTypeAttributeValue(by_value);
    Value copy = build_variable(function_of(call), type);
    LLVMSetAlignment(copy, WIDEST_ACCESS);
    build_before(unit, call);
    mark_memory_intrinsic(unit, LLVMBuildMemCpy(unit->builder, copy, WIDEST_ACCESS, operand(call, i),
                                                argument_alignment(call, i),
                                                word(unit, LLVMABISizeOfType(unit->layout, type))));
    LLVMSetOperand(call, i, copy);
  }
}

bool is_libdevice(Value function) {
  return starts_with(name_of(function), "__nv_") && !LLVMIsDeclaration(function) &&
         !LLVMGetSubprogram(function);
}

bool concerns_one_thread(Value instruction) {
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    return !LLVMGetVolatile(instruction) && LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
  if (!LLVMIsACallInst(instruction)) return !LLVMIsAFenceInst(instruction);
  Value callee = callee_of(instruction);
  if (!callee || strstr(name_of(callee), "membar") || strstr(name_of(callee), "fence")) return false;
  return is_access_marker(instruction) || is_libdevice(callee) ||
         (LLVMGetIntrinsicID(callee) && !attribute_at(callee, LLVMAttributeFunctionIndex, "convergent"));
}

// Functions such as sincos store results through their arguments.
static void mark_libdevice_results(Unit *unit, Value call) {
  for (Value parameter = LLVMGetFirstParam(callee_of(call)); parameter;
       parameter = LLVMGetNextParam(parameter))
    FOR_USES(use, parameter) {
      Value user = LLVMGetUser(use);
      if (!LLVMIsAStoreInst(user) || operand(user, 1) != parameter) continue;
      mark_typed(unit, call, parameter_index(parameter), LLVMTypeOf(operand(user, 0)), LLVMGetAlignment(user),
                 SITE_WRITES);
      break;
    }
}

static void mark_call(Unit *unit, Value call) {
  if (LLVMIsAMemIntrinsic(call))
    mark_memory_intrinsic(unit, call);
  else if (callee_of(call) && is_libdevice(callee_of(call)))
    mark_libdevice_results(unit, call);
  else
    copy_by_value_arguments(unit, call);
}

void mark_accesses(Unit *unit, Value function) {
  FOR_INSTRUCTIONS(instruction, function) {
    switch (opcode_of(instruction)) {
    case LLVMLoad:
      mark_typed(unit, instruction, 0, LLVMTypeOf(instruction), LLVMGetAlignment(instruction), 0);
      break;
    case LLVMStore:
      mark_typed(unit, instruction, 1, LLVMTypeOf(operand(instruction, 0)), LLVMGetAlignment(instruction),
                 SITE_WRITES);
      break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
      mark_typed(unit, instruction, 0, LLVMTypeOf(operand(instruction, 1)), LLVMGetAlignment(instruction),
                 SITE_WRITES | SITE_ATOMIC);
      break;
    case LLVMCall: mark_call(unit, instruction); break;
    default: break;
    }
  }
}
