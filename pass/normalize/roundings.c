#include "roundings.h"

#include "ir/build.h"

static bool equals(Value value, int64_t expected) {
  int64_t literal = 0;
  return constant_value(value, &literal) && literal == expected;
}

bool is_negation(Value value) { return opcode_of(value) == LLVMSub && equals(operand(value, 0), 0); }

Value above_low_mask(Value value) {
  switch (opcode_of(value)) {
  case LLVMZExt:
  case LLVMSExt:
  case LLVMTrunc: return above_low_mask(operand(value, 0));
  case LLVMAdd: return equals(operand(value, 1), -1) ? operand(value, 0) : NULL;
  case LLVMSub: return equals(operand(value, 1), 1) ? operand(value, 0) : NULL;
  default: return NULL;
  }
}

// The `a` of `-a` or `~(a - 1)`, or null.
static Value lowest_in_high_mask(Value mask) {
  if (opcode_of(mask) == LLVMSExt || opcode_of(mask) == LLVMTrunc)
    return lowest_in_high_mask(operand(mask, 0));
  if (is_negation(mask)) return operand(mask, 1);
  return opcode_of(mask) == LLVMXor && equals(operand(mask, 1), -1) ? above_low_mask(operand(mask, 0)) : NULL;
}

// Any other mask may clear a tag in the high bits.
static bool keeps_high_bits(Value mask) {
  int64_t literal = 0;
  return constant_value(mask, &literal) ? literal < 0 && literal >= INT32_MIN
                                        : lowest_in_high_mask(mask) != NULL;
}

// `-x & 15` and `-x & (a - 1)` are the padding after `x`, though they look like `(x + a - 1) & -a`.
static bool is_padding(Value inner, Value mask) {
  Value above = above_low_mask(inner);
  return !LLVMIsAConstantInt(mask) && (LLVMIsAConstantInt(inner) || (above && opcode_of(above) != LLVMAdd));
}

static bool undoes(LLVMOpcode outer, LLVMOpcode inner) {
  return outer == LLVMMul ? inner == LLVMUDiv || inner == LLVMSDiv : inner == LLVMLShr || inner == LLVMAShr;
}

Rounding read_rounding(Value value) {
  LLVMOpcode opcode = opcode_of(value);
  int sides = opcode == LLVMAnd || opcode == LLVMMul ? 2 : opcode == LLVMShl;
  for (int side = 0; side < sides; ++side) {
    Value inner = operand(value, side);
    Value amount = operand(value, 1 - side);
    if (opcode == LLVMAnd && keeps_high_bits(amount) && !is_padding(inner, amount))
      return (Rounding){inner, amount, LLVMAnd};
    if (opcode != LLVMAnd && undoes(opcode, opcode_of(inner)) && operand(inner, 1) == amount)
      return (Rounding){operand(inner, 0), amount, opcode_of(inner)};
  }
  return (Rounding){NULL, NULL, LLVMAnd};
}

uint64_t cleared_bits(Rounding rounding) {
  int64_t amount = 0;
  if (!rounding.source || !constant_value(rounding.amount, &amount)) return 0;
  switch (rounding.method) {
  case LLVMAnd: return ~amount;
  case LLVMUDiv:
  case LLVMSDiv: return is_power_of_two(amount) ? amount - 1 : 0;
  default: return (uint64_t)amount < 64 ? (UINT64_C(1) << amount) - 1 : 0;
  }
}

Value variable_alignment(Rounding rounding) {
  if (!rounding.source || LLVMIsConstant(rounding.amount)) return NULL;
  return rounding.method == LLVMAnd ? lowest_in_high_mask(rounding.amount) : rounding.amount;
}

Value build_remainder(Unit *unit, Rounding rounding) {
  Value mask = rounding.amount;
  switch (rounding.method) {
  case LLVMUDiv: return LLVMBuildURem(unit->builder, rounding.source, rounding.amount, "");
  case LLVMSDiv: return LLVMBuildSRem(unit->builder, rounding.source, rounding.amount, "");
  case LLVMAnd: break;
  default: mask = LLVMBuildShl(unit->builder, LLVMConstAllOnes(LLVMTypeOf(mask)), rounding.amount, "");
  }
  return both(unit, rounding.source, LLVMBuildNot(unit->builder, mask, ""));
}
