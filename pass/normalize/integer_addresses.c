#include "integer_addresses.h"

#include "ir/build.h"
#include "pointers.h"
#include "provenance.h"
#include "roundings.h"

enum { DEPTH_LIMIT = 1000 };

typedef struct {
  Unit *unit;
  Value function;
  Provenance provenance;
  Memo pointers; // From an integer and a pointer type to the same address in that type.
  unsigned depth;
} Rebuilder;

static Value pointer_for(Rebuilder *rebuilder, Value address, Type type);

static void build_beside(Rebuilder *rebuilder, Value value) {
  if (LLVMIsAInstruction(value))
    build_after(rebuilder->unit, value);
  else
    build_at_entry(rebuilder->unit, rebuilder->function);
}

static Value build_base(Rebuilder *rebuilder, Value address, Type type) {
  build_beside(rebuilder, address);
  return LLVMBuildIntToPtr(rebuilder->unit->builder, address, type, "");
}

// Shared addresses wrap at 32 bits, whatever type their sums are made in.
static Value build_step(Unit *unit, Value start, Value distance) {
  if (address_space(start) == ADDRESS_SPACE_SHARED)
    distance = LLVMBuildTrunc(unit->builder, distance, unit->i32, "");
  return LLVMBuildGEP2(unit->builder, unit->i8, start, &distance, 1, "");
}

// What `address` adds to its operand `base`. For or and xor, the analysis can bound these forms by `term`.
static Value build_distance(Unit *unit, Value address, Value base, Value term) {
  if (opcode_of(address) == LLVMAdd) return term;
  if (opcode_of(address) == LLVMSub) return LLVMBuildNeg(unit->builder, term, "");
  Value common = both(unit, base, term);
  return minus(unit, term, opcode_of(address) == LLVMOr ? common : plus(unit, common, common));
}

static Value rebuild_arithmetic(Rebuilder *rebuilder, Value address, Type type) {
  Unit *unit = rebuilder->unit;
  Rounding rounding = read_rounding(address);
  unsigned side = rounding.source ? 0 : base_side(&rebuilder->provenance, address);
  Value base = rounding.source ? rounding.source : operand(address, side);
  Value start = pointer_for(rebuilder, base, type);
  build_beside(rebuilder, LLVMIsConstant(address) ? start : address);
  Value distance = rounding.source ? LLVMBuildNeg(unit->builder, build_remainder(unit, rounding), "")
                                   : build_distance(unit, address, base, operand(address, 1 - side));
  Value pointer = build_step(unit, start, distance);
  // Subtracting and masking are how a program gets from a member to the struct around it.
  int64_t step = 0;
  if (opcode_of(address) != LLVMAdd || (constant_value(distance, &step) && step < 0))
    let_leave_member(pointer);
  return pointer;
}

static Value rebuild_phi(Rebuilder *rebuilder, Value address, Type type) {
  build_before(rebuilder->unit, address);
  Value phi = LLVMBuildPhi(rebuilder->unit->builder, type, "");
  memo_set(&rebuilder->pointers, KEY(address, type), phi);
  for (unsigned i = 0; i < LLVMCountIncoming(address); ++i) {
    Value incoming = pointer_for(rebuilder, LLVMGetIncomingValue(address, i), type);
    LLVMAddIncoming(phi, &incoming, (BasicBlock[]){LLVMGetIncomingBlock(address, i)}, 1);
  }
  return phi;
}

static Value rebuild_select(Rebuilder *rebuilder, Value address, Type type) {
  Value then = pointer_for(rebuilder, operand(address, 1), type);
  Value otherwise = pointer_for(rebuilder, operand(address, 2), type);
  build_beside(rebuilder, address);
  return choose(rebuilder->unit, operand(address, 0), then, otherwise);
}

static Value rebuild(Rebuilder *rebuilder, Value address, Type type) {
  Unit *unit = rebuilder->unit;
  if (rebuilder->depth == DEPTH_LIMIT ||
      !has_base(&rebuilder->provenance, address, LLVMGetPointerAddressSpace(type)))
    return build_base(rebuilder, address, type);
  if (is_binary(address)) return rebuild_arithmetic(rebuilder, address, type);
  switch (opcode_of(address)) {
  case LLVMPHI: return rebuild_phi(rebuilder, address, type);
  case LLVMSelect: return rebuild_select(rebuilder, address, type);
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
  case LLVMFreeze: return pointer_for(rebuilder, operand(address, 0), type);
  case LLVMPtrToInt:
    // The pointer may be a cast that is yet to be replaced, so only a new user of it can be remembered.
    build_beside(rebuilder, address);
    return build_byte_offset(unit, LLVMBuildPointerCast(unit->builder, operand(address, 0), type, ""), 0);
  default: return build_base(rebuilder, address, type);
  }
}

static Value pointer_for(Rebuilder *rebuilder, Value address, Type type) {
  if (!memo_has(&rebuilder->pointers, KEY(address, type))) {
    ++rebuilder->depth;
    Value pointer = rebuild(rebuilder, address, type);
    --rebuilder->depth;
    memo_set(&rebuilder->pointers, KEY(address, type), pointer);
  }
  return memo_get(&rebuilder->pointers, KEY(address, type));
}

// An integer that is only read and cast is its own base already.
static bool is_cast_of_computation(Value value) {
  if (opcode_of(value) != LLVMIntToPtr || !is_pointer(value) || derived_from(value)) return false;
  return opcode_of(operand(value, 0)) && !LLVMIsALoadInst(operand(value, 0));
}

// The cast within a constant address, such as that of `((int *)((size_t)table + 8))[1]`, or null.
static Value cast_within(Value constant) {
  if (!LLVMIsAConstantExpr(constant) || !is_pointer(constant)) return NULL;
  while (derived_from(constant)) constant = derived_from(constant);
  return is_cast_of_computation(constant) ? constant : NULL;
}

static bool has_casts(Value function) {
  FOR_INSTRUCTIONS(instruction, function) {
    if (is_cast_of_computation(instruction)) return true;
    for (int i = 0; i < LLVMGetNumOperands(instruction); ++i)
      if (cast_within(operand(instruction, i))) return true;
  }
  return false;
}

// Null if the cast has to stay.
static Value replacement_for(Rebuilder *rebuilder, Value cast) {
  Value address = operand(cast, 0);
  return has_base(&rebuilder->provenance, address, address_space(cast))
             ? pointer_for(rebuilder, address, LLVMTypeOf(cast))
             : NULL;
}

// Other functions share the constant, so only this use of it may change.
static void rebuild_constant_operand(Rebuilder *rebuilder, Value instruction, unsigned index) {
  Unit *unit = rebuilder->unit;
  Value constant = operand(instruction, index);
  Value cast = cast_within(constant);
  int64_t offset = 0;
  if (!cast || strip_constant_offset(unit, constant, &offset) != cast) return;
  Value start = replacement_for(rebuilder, cast);
  if (!start) return;
  build_beside(rebuilder, start);
  Value pointer = build_byte_offset(unit, start, offset);
  LLVMSetOperand(instruction, index, LLVMBuildPointerCast(unit->builder, pointer, LLVMTypeOf(constant), ""));
}

void rebuild_integer_addresses(Unit *unit, Value function) {
  if (!has_casts(function)) return;
  Rebuilder rebuilder = {unit, function, provenance_create(unit, function), NULL, 0};
  Value *originals = NULL;
  FOR_INSTRUCTIONS(instruction, function) arrput(originals, instruction);
  FOR_EACH(instruction, originals) {
    for (int i = 0; i < LLVMGetNumOperands(*instruction); ++i)
      rebuild_constant_operand(&rebuilder, *instruction, i);
    Value pointer = is_cast_of_computation(*instruction) ? replacement_for(&rebuilder, *instruction) : NULL;
    if (pointer) replace_and_erase(*instruction, pointer);
  }
  arrfree(originals);
  hmfree(rebuilder.pointers);
  provenance_destroy(&rebuilder.provenance);
}
