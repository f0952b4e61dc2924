#include "build.h"

#include <string.h>

#include <llvm-c/DebugInfo.h>

void build_before(Unit *unit, Value instruction) {
  // A phi must not come after a debug record.
  LLVMPositionBuilderBeforeInstrAndDbgRecords(unit->builder, instruction);
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  // In a function with debug information, LLVM wants a location on every call that it may inline.
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function_of(instruction));
  if (!location && subprogram)
    location = LLVMDIBuilderCreateDebugLocation(unit->context, 0, 0, subprogram, NULL);
  LLVMSetCurrentDebugLocation2(unit->builder, location);
}

void build_at_entry(Unit *unit, Value function) { build_before(unit, first_after_variables(function)); }

void build_after(Unit *unit, Value value) {
  if (LLVMIsAArgument(value))
    build_at_entry(unit, LLVMGetParamParent(value));
  else
    build_before(unit,
                 LLVMIsAPHINode(value) ? first_after_phis(block_of(value)) : LLVMGetNextInstruction(value));
}

void build_in(Unit *unit, BasicBlock block) { build_before(unit, LLVMGetBasicBlockTerminator(block)); }

Value build_variable(Value function, Type type) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
  LLVMPositionBuilderBefore(builder, first_instruction(function));
  Value variable = LLVMBuildAlloca(builder, type, "");
  LLVMDisposeBuilder(builder);
  return variable;
}

Value build_local(Unit *unit, Value variable) {
  return LLVMBuildAddrSpaceCast(unit->builder, variable,
                                LLVMPointerTypeInContext(unit->context, ADDRESS_SPACE_LOCAL), "");
}

Value build_byte_offset(Unit *unit, Value pointer, uint64_t offset) {
  return LLVMBuildGEP2(unit->builder, unit->i8, pointer, (Value[]){word(unit, offset)}, 1, "");
}

Value build_generic(Unit *unit, Value pointer) {
  return LLVMBuildAddrSpaceCast(unit->builder, pointer, unit->pointer, "");
}

Value build_address(Unit *unit, Value pointer) {
  return LLVMBuildPtrToInt(unit->builder, build_generic(unit, pointer), unit->i64, "");
}

Value build_phi(Unit *unit, Value first, BasicBlock first_from, Value second, BasicBlock second_from) {
  Value phi = LLVMBuildPhi(unit->builder, LLVMTypeOf(first), "");
  LLVMAddIncoming(phi, (Value[]){first, second}, (BasicBlock[]){first_from, second_from}, 2);
  return phi;
}

Value build_call(Unit *unit, Type result, const char *name, Value *arguments, unsigned count) {
  Type *types = NULL;
  for (unsigned i = 0; i < count; ++i) arrput(types, LLVMTypeOf(arguments[i]));
  Type type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(unit->context), types, count, false);
  arrfree(types);
  Value function = LLVMGetNamedFunction(unit->module, name);
  if (!function) {
    function = LLVMAddFunction(unit->module, name, type);
    add_attribute(function, "nounwind");
  }
  return LLVMBuildCall2(unit->builder, type, function, arguments, count, "");
}

unsigned metadata_kind(const Unit *unit, const char *name) {
  return LLVMGetMDKindIDInContext(unit->context, name, strlen(name));
}

static Value likely_weights(Unit *unit) {
  enum { ODDS = 1 << 20 };
  LLVMMetadataRef weights[] = {
      LLVMMDStringInContext2(unit->context, "branch_weights", sizeof "branch_weights" - 1),
      LLVMValueAsMetadata(int32(unit, ODDS)), LLVMValueAsMetadata(int32(unit, 1))};
  return LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, weights, 3));
}

void mark_likely(Unit *unit, Value branch) {
  LLVMSetMetadata(branch, metadata_kind(unit, "prof"), likely_weights(unit));
}

bool is_marked_likely(Unit *unit, Value instruction) {
  return LLVMIsABranchInst(instruction) &&
         LLVMGetMetadata(instruction, metadata_kind(unit, "prof")) == likely_weights(unit);
}

static BasicBlock build_side(Unit *unit, BasicBlock join) {
  BasicBlock side = LLVMInsertBasicBlockInContext(unit->context, join, "");
  LLVMPositionBuilderAtEnd(unit->builder, side);
  LLVMBuildBr(unit->builder, join);
  return side;
}

Fork build_even_fork(Unit *unit, Value position, Value condition) {
  build_before(unit, position);
  Fork fork = {.from = block_of(position)};
  fork.join = shim_split_block(position);
  fork.usual = build_side(unit, fork.join);
  fork.rare = build_side(unit, fork.join);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(fork.from));
  LLVMPositionBuilderAtEnd(unit->builder, fork.from);
  LLVMBuildCondBr(unit->builder, condition, fork.usual, fork.rare);
  build_in(unit, fork.rare);
  return fork;
}

Fork build_fork(Unit *unit, Value position, Value condition) {
  Fork fork = build_even_fork(unit, position, condition);
  mark_likely(unit, LLVMGetBasicBlockTerminator(fork.from));
  return fork;
}

Value build_hidden_zero(Unit *unit, Type type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind) {
    Value whole = LLVMConstNull(type);
    bool is_struct = kind == LLVMStructTypeKind;
    for (unsigned i = 0; i < (is_struct ? LLVMCountStructElementTypes(type) : LLVMGetArrayLength2(type));
         ++i) {
      Type part = is_struct ? LLVMStructGetTypeAtIndex(type, i) : LLVMGetElementType(type);
      whole = LLVMBuildInsertValue(unit->builder, whole, build_hidden_zero(unit, part), i, "");
    }
    return whole;
  }
  if (kind == LLVMVectorTypeKind) {
    Value whole = LLVMConstNull(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); ++i)
      whole = LLVMBuildInsertElement(unit->builder, whole, build_hidden_zero(unit, LLVMGetElementType(type)),
                                     int32(unit, i), "");
    return whole;
  }
  Value serial = word(unit, ++unit->hidden_zeros);
  Value zero = minus(unit, CALL(unit, unit->i64, "llvm.nvvm.move.i64", serial), serial);
  if (kind == LLVMPointerTypeKind) return LLVMBuildIntToPtr(unit->builder, zero, type, "");
  Type bits = LLVMIntTypeInContext(unit->context, LLVMSizeOfTypeInBits(unit->layout, type));
  return LLVMBuildBitCast(unit->builder, LLVMBuildIntCast2(unit->builder, zero, bits, true, ""), type, "");
}
