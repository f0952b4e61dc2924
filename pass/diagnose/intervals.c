#include "intervals.h"

#include "normalize/pointers.h"
#include "symbolic/symbols.h"

#include <string.h>

static const Range truth_values = {0, 1};

static unsigned width_of(Type type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 64;
}

AbstractValue abstract_top(Type type) {
  unsigned bits = width_of(type);
  return (AbstractValue){NULL, bits == 1 ? truth_values : bits < 64 ? signed_limits(bits) : RANGE_ALL};
}

Range wrapped(Range range, Type type) {
  Range limits = abstract_top(type).range;
  if (range_is_empty(range) || !range_is_bounded(range) || width_of(type) > 64) return limits;
  if (range_contains(limits, range)) return range;
  if (width_of(type) > 62) return limits;
  Range above_least = range_apply(RANGE_SUBTRACT, range, range_of(limits.lo));
  return range_apply(RANGE_ADD, range_apply(RANGE_MODULO, above_least, range_of(limits.hi - limits.lo + 1)),
                     range_of(limits.lo));
}

AbstractValue abstract_join(AbstractValue a, AbstractValue b, Type type) {
  if (range_is_empty(a.range)) return b;
  return a.base == b.base ? (AbstractValue){a.base, range_apply(RANGE_HULL, a.range, b.range)}
                          : abstract_top(type);
}

static Range without_sign(Range range, Type type) {
  unsigned bits = width_of(type);
  if (range.lo >= 0) return range;
  return bits > 62 ? RANGE_ALL : range_apply(RANGE_MODULO, range, range_of(INT64_C(1) << bits));
}

static Range truth(bool is_certain, bool is_possible) { return (Range){is_certain, is_possible}; }
static Range negation(Range a) { return range_apply(RANGE_SUBTRACT, range_of(1), a); }

static Range is_equal(AbstractValue a, AbstractValue b) {
  if (a.base != b.base) return truth_values;
  return truth(range_is_single(a.range) && abstract_equals(a, b),
               !range_is_empty(range_apply(RANGE_MEET, a.range, b.range)));
}

static Range is_less(AbstractValue a, AbstractValue b, bool is_signed) {
  if (a.base != b.base) return truth_values;
  Range less = truth(a.range.hi < b.range.lo, a.range.lo < b.range.hi);
  if (is_signed || a.base) return less;
  if (abstract_equals(b, abstract_number(0))) return RANGE_ZERO;
  // Without a sign, the negative numbers are the greatest.
  if ((a.range.lo < 0) != (a.range.hi < 0) || (b.range.lo < 0) != (b.range.hi < 0)) return truth_values;
  return (a.range.lo < 0) == (b.range.lo < 0) ? less : range_of(b.range.lo < 0);
}

static Range compare(Value comparison, AbstractValue a, AbstractValue b) {
  bool is_signed = compares_signed(comparison);
  if (is_signed && width_of(LLVMTypeOf(operand(comparison, 0))) == 1) return truth_values;
  switch (LLVMGetICmpPredicate(comparison)) {
  case LLVMIntEQ: return is_equal(a, b);
  case LLVMIntNE: return negation(is_equal(a, b));
  case LLVMIntULT:
  case LLVMIntSLT: return is_less(a, b, is_signed);
  case LLVMIntUGT:
  case LLVMIntSGT: return is_less(b, a, is_signed);
  case LLVMIntUGE:
  case LLVMIntSGE: return negation(is_less(a, b, is_signed));
  default: return negation(is_less(b, a, is_signed));
  }
}

static Range unsigned_operation(RangeOp op, Range a, Range b, Type type) {
  a = without_sign(a, type);
  b = without_sign(b, type);
  return a.lo < 0 || b.lo < 0 ? RANGE_ALL : range_apply(op, a, b);
}

static Range shift_factor(Range distance, Type type) {
  return distance.hi < width_of(type) ? range_apply(RANGE_SHIFT, range_of(1), distance) : RANGE_ALL;
}

// A mask such as `~31` rounds down.
static Range bitwise_and(Range a, Range mask) {
  if (!range_is_single(mask) || mask.lo >= 0 || (-mask.lo & (-mask.lo - 1)))
    return range_apply(RANGE_AND, a, mask);
  return range_apply(RANGE_MULTIPLY, range_apply(RANGE_FLOOR, a, range_of(-mask.lo)), range_of(-mask.lo));
}

static Range arithmetic(LLVMOpcode opcode, Range a, Range b, Type type) {
  switch (opcode) {
  case LLVMAdd: return range_apply(RANGE_ADD, a, b);
  case LLVMSub: return range_apply(RANGE_SUBTRACT, a, b);
  case LLVMMul: return range_apply(RANGE_MULTIPLY, a, b);
  case LLVMSDiv: return range_apply(RANGE_DIVIDE, a, b);
  case LLVMSRem: return range_apply(RANGE_REMAINDER, a, b);
  case LLVMUDiv: return unsigned_operation(RANGE_FLOOR, a, b, type);
  case LLVMURem: return unsigned_operation(RANGE_MODULO, a, b, type);
  case LLVMShl: return range_apply(RANGE_MULTIPLY, a, shift_factor(b, type));
  case LLVMAShr: return range_apply(RANGE_FLOOR, a, shift_factor(b, type));
  case LLVMLShr: return range_apply(RANGE_FLOOR, without_sign(a, type), shift_factor(b, type));
  case LLVMAnd: return bitwise_and(a, b);
  case LLVMOr: return range_apply(RANGE_OR, a, b);
  case LLVMXor: return range_apply(RANGE_XOR, a, b);
  default: return RANGE_ALL;
  }
}

static AbstractValue binary(LLVMOpcode opcode, AbstractValue a, AbstractValue b, Type type) {
  bool moves = opcode == LLVMAdd ? !a.base || !b.base : opcode == LLVMSub && (!b.base || a.base == b.base);
  if ((a.base || b.base) && !moves) return abstract_top(type);
  const void *base = a.base == b.base ? NULL : a.base ? a.base : b.base;
  return (AbstractValue){base, wrapped(arithmetic(opcode, a.range, b.range, type), type)};
}

static AbstractValue conversion(LLVMOpcode opcode, AbstractValue a, Type from, Type to) {
  if (a.base) return width_of(to) == 64 ? a : abstract_top(to);
  if (opcode == LLVMSExt && width_of(from) == 1) a.range = range_apply(RANGE_SUBTRACT, RANGE_ZERO, a.range);
  if (opcode != LLVMSExt && width_of(from) < width_of(to)) a.range = without_sign(a.range, from);
  return (AbstractValue){NULL, wrapped(a.range, to)};
}

static AbstractValue displaced(Evaluator *evaluator, Value gep) {
  AbstractValue pointer = evaluator->value_of(evaluator, operand(gep, 0));
  GepTerm *terms = gep_terms(evaluator->layout, gep);
  FOR_EACH(term, terms) {
    AbstractValue index = term->index ? evaluator->value_of(evaluator, term->index) : abstract_number(0);
    Range step = term->index ? range_apply(RANGE_MULTIPLY, index.range, range_of(term->stride))
                             : range_of(term->constant);
    pointer.range = wrapped(range_apply(RANGE_ADD, pointer.range, step), LLVMTypeOf(gep));
    if (index.base) pointer = abstract_top(LLVMTypeOf(gep));
  }
  arrfree(terms);
  return pointer;
}

static AbstractValue selected(Evaluator *evaluator, Value select) {
  AbstractValue condition = evaluator->value_of(evaluator, operand(select, 0));
  AbstractValue result = {NULL, RANGE_EMPTY};
  for (int holds = 0; holds < 2; ++holds)
    if (may_be(condition, holds))
      result = abstract_join(result, evaluator->value_of(evaluator, operand(select, 2 - holds)),
                             LLVMTypeOf(select));
  return result;
}

static Range intrinsic_result(const char *name, Range a, Range b, Type type) {
  if (starts_with(name, "llvm.smin.")) return range_apply(RANGE_MIN, a, b);
  if (starts_with(name, "llvm.smax.")) return range_apply(RANGE_MAX, a, b);
  if (starts_with(name, "llvm.umin.")) return unsigned_operation(RANGE_MIN, a, b, type);
  if (starts_with(name, "llvm.umax.")) return unsigned_operation(RANGE_MAX, a, b, type);
  if (starts_with(name, "llvm.abs."))
    return range_apply(RANGE_MAX, a, range_apply(RANGE_SUBTRACT, RANGE_ZERO, a));
  if (starts_with(name, "llvm.expect.")) return a;
  Range factors = !strcmp(name, "llvm.nvvm.mul24.i") ? signed_limits(24) : unsigned_limits(24);
  bool multiplies =
      starts_with(name, "llvm.nvvm.mul24.") && range_contains(factors, range_apply(RANGE_HULL, a, b));
  return multiplies ? range_apply(RANGE_MULTIPLY, a, b) : RANGE_ALL;
}

static AbstractValue called(Evaluator *evaluator, Value call) {
  Type type = LLVMTypeOf(call);
  if (derived_from(call)) return evaluator->value_of(evaluator, derived_from(call));
  if (!LLVMIsAIntrinsicInst(call) || LLVMGetNumArgOperands(call) < 2) return abstract_top(type);
  AbstractValue a = evaluator->value_of(evaluator, operand(call, 0));
  AbstractValue b = evaluator->value_of(evaluator, operand(call, 1));
  if (a.base || b.base) return abstract_top(type);
  return (AbstractValue){NULL, wrapped(intrinsic_result(callee_name(call), a.range, b.range, type), type)};
}

// An address in another space is an offset, and zero is a valid one.
static bool is_number_or_address(Value value) {
  return is_pointer(value) ? address_space(value) <= ADDRESS_SPACE_GLOBAL
                           : is_integer(value) && width_of(LLVMTypeOf(value)) <= 64;
}

AbstractValue transfer(Evaluator *evaluator, Value value) {
  Type type = LLVMTypeOf(value);
  int64_t literal = 0;
  LLVMOpcode opcode = opcode_of(value);
  if (!is_pointer(value) && !is_number_or_address(value)) return abstract_top(type);
  if (constant_value(value, &literal)) return abstract_number(width_of(type) == 1 ? -literal : literal);
  if (LLVMIsAConstantPointerNull(value) && is_number_or_address(value)) return abstract_number(0);
  switch (opcode) {
  case LLVMGetElementPtr: return displaced(evaluator, value);
  case LLVMSelect: return selected(evaluator, value);
  case LLVMCall: return called(evaluator, value);
  case LLVMAddrSpaceCast: {
    AbstractValue pointer = evaluator->value_of(evaluator, operand(value, 0));
    return pointer.base ? pointer : abstract_top(type);
  }
  case LLVMFreeze:
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
  case LLVMPtrToInt:
  case LLVMIntToPtr:
    if (!is_number_or_address(value) || !is_number_or_address(operand(value, 0))) return abstract_top(type);
    return conversion(opcode, evaluator->value_of(evaluator, operand(value, 0)),
                      LLVMTypeOf(operand(value, 0)), type);
  default: break;
  }
  if ((opcode != LLVMICmp && (opcode < LLVMAdd || opcode > LLVMXor)) ||
      !is_number_or_address(operand(value, 0)))
    return abstract_top(type);
  AbstractValue a = evaluator->value_of(evaluator, operand(value, 0));
  AbstractValue b = evaluator->value_of(evaluator, operand(value, 1));
  if (opcode != LLVMICmp) return binary(opcode, a, b, type);
  const void *tested = abstract_equals(b, abstract_number(0))   ? a.base
                       : abstract_equals(a, abstract_number(0)) ? b.base
                                                                : NULL;
  if (tested && LLVMGetICmpPredicate(value) <= LLVMIntNE && evaluator->is_object(evaluator, tested))
    return abstract_number(LLVMGetICmpPredicate(value) == LLVMIntNE);
  return (AbstractValue){NULL, compare(value, a, b)};
}

bool may_take(Evaluator *evaluator, Value terminator, unsigned index) {
  if (LLVMIsABranchInst(terminator) && LLVMIsConditional(terminator))
    return may_be(evaluator->value_of(evaluator, LLVMGetCondition(terminator)), !index);
  if (!LLVMIsASwitchInst(terminator)) return true;
  AbstractValue chosen = evaluator->value_of(evaluator, operand(terminator, 0));
  if (!is_single_number(chosen)) return true;
  for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); ++i)
    if (abstract_equals(chosen, transfer(evaluator, LLVMGetSwitchCaseValue(terminator, i))))
      return index == i;
  return !index;
}
