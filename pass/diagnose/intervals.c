#include "intervals.h"

static const Range truth_values = {0, 1};

AbstractValue abstract_top(Type type) { return (AbstractValue){NULL, type_limits(type)}; }

Range wrapped(Range range, Type type) {
  Range limits = type_limits(type);
  if (range_is_empty(range) || !range_is_bounded(range) || type_bits(type) > 64) return limits;
  if (range_contains(limits, range)) return range;
  if (type_bits(type) > 62) return limits;
  Range above_least = range_apply(RANGE_SUBTRACT, range, range_of(limits.lo));
  return range_apply(RANGE_ADD, range_apply(RANGE_MODULO, above_least, range_of(limits.hi - limits.lo + 1)),
                     range_of(limits.lo));
}

AbstractValue abstract_join(AbstractValue a, AbstractValue b, Type type) {
  if (range_is_empty(a.range)) return b;
  return a.base == b.base ? (AbstractValue){a.base, range_apply(RANGE_HULL, a.range, b.range)}
                          : abstract_top(type);
}

static Range read_range(Range range, Reading reading, unsigned bits) {
  switch (reading) {
  case READ_SIGNED: return bits == 1 ? range_apply(RANGE_SUBTRACT, RANGE_ZERO, range) : range;
  case READ_UNSIGNED:
    if (range.lo >= 0) return range;
    return bits > 62 ? RANGE_ALL : range_apply(RANGE_MODULO, range, range_of(INT64_C(1) << bits));
  case READ_NEGATED: return range_apply(RANGE_SUBTRACT, RANGE_ZERO, read_range(range, READ_SIGNED, bits));
  case READ_POWER: return range.hi < bits ? range_apply(RANGE_SHIFT, range_of(1), range) : RANGE_ALL;
  case READ_MASK: return range_apply(RANGE_SUBTRACT, read_range(range, READ_POWER, bits), range_of(1));
  case READ_SIGNED_24: return range_contains(signed_limits(MUL24_BITS), range) ? range : RANGE_ALL;
  case READ_UNSIGNED_24: return range_contains(unsigned_limits(MUL24_BITS), range) ? range : RANGE_ALL;
  default: return range;
  }
}

static AbstractValue read_operand(Evaluator *evaluator, Operand source) {
  if (source.reading == READ_OPAQUE) return abstract_top(LLVMTypeOf(source.value));
  AbstractValue value = evaluator->value_of(evaluator, source.value);
  if (!value.base) value.range = read_range(value.range, source.reading, bits_of(source.value));
  return value;
}

static Range truth(bool is_certain, bool is_possible) { return (Range){is_certain, is_possible}; }
static bool is_zero_number(AbstractValue a) { return abstract_equals(a, abstract_number(0)); }

static Range is_equal(Evaluator *evaluator, AbstractValue a, AbstractValue b) {
  const void *tested = is_zero_number(b) ? a.base : is_zero_number(a) ? b.base : NULL;
  if (tested && evaluator->is_object(evaluator, tested)) return RANGE_ZERO;
  if (a.base != b.base) return truth_values;
  return truth(range_is_single(a.range) && abstract_equals(a, b),
               !range_is_empty(range_apply(RANGE_MEET, a.range, b.range)));
}

static Range is_less(AbstractValue a, AbstractValue b, bool is_signed) {
  if (a.base != b.base) return truth_values;
  Range less = truth(a.range.hi < b.range.lo, a.range.lo < b.range.hi);
  if (is_signed || a.base) return less;
  if (is_zero_number(b)) return RANGE_ZERO;
  // Without a sign, the negative numbers are the greatest.
  if ((a.range.lo < 0) != (a.range.hi < 0) || (b.range.lo < 0) != (b.range.hi < 0)) return truth_values;
  return (a.range.lo < 0) == (b.range.lo < 0) ? less : range_of(b.range.lo < 0);
}

static Range compare(Evaluator *evaluator, Comparison test) {
  if (test.kind == COMPARES_OPAQUE) return truth_values;
  AbstractValue a = read_operand(evaluator, (Operand){test.left, READ_SIGNED});
  AbstractValue b = read_operand(evaluator, (Operand){test.right, READ_SIGNED});
  Range holds =
      test.kind == COMPARES_EQUAL ? is_equal(evaluator, a, b) : is_less(a, b, test.kind == COMPARES_SIGNED);
  return test.is_negated ? range_apply(RANGE_SUBTRACT, range_of(1), holds) : holds;
}

static Range operate(RangeOp op, Range a, Range b) {
  int64_t granule = op == RANGE_AND && range_is_single(b) ? granule_of_mask(b.lo) : 0;
  if (!granule) return range_apply(op, a, b);
  return range_apply(RANGE_MULTIPLY, range_apply(RANGE_FLOOR, a, range_of(granule)), range_of(granule));
}

// Only an address plus or minus a number, and the distance between two addresses in one object, are tracked.
static AbstractValue transfer_operation(Evaluator *evaluator, Meaning meaning, Type type) {
  AbstractValue a = read_operand(evaluator, meaning.a);
  AbstractValue b = read_operand(evaluator, meaning.b);
  bool moves = meaning.op == RANGE_ADD ? !a.base || !b.base
                                       : meaning.op == RANGE_SUBTRACT && (!b.base || a.base == b.base);
  if ((a.base || b.base) && !moves) return abstract_top(type);
  const void *base = a.base == b.base ? NULL : a.base ? a.base : b.base;
  return (AbstractValue){base, wrapped(operate(meaning.op, a.range, b.range), type)};
}

static AbstractValue transfer_copy(Evaluator *evaluator, Operand source, Value copy) {
  Type type = LLVMTypeOf(copy);
  AbstractValue value = read_operand(evaluator, source);
  if (value.base) return type_bits(type) == 64 ? value : abstract_top(type);
  // A number in one address space is another in the next.
  return opcode_of(copy) == LLVMAddrSpaceCast ? abstract_top(type)
                                              : (AbstractValue){NULL, wrapped(value.range, type)};
}

static AbstractValue transfer_gep(Evaluator *evaluator, Value gep) {
  AbstractValue pointer = evaluator->value_of(evaluator, operand(gep, 0));
  GepTerm *terms = gep_terms(evaluator->layout, gep);
  FOR_EACH(term, terms) {
    AbstractValue index = term->index ? read_operand(evaluator, gep_index(term->index)) : abstract_number(0);
    Range step = term->index ? range_apply(RANGE_MULTIPLY, index.range, range_of(term->stride))
                             : range_of(term->constant);
    pointer.range = wrapped(range_apply(RANGE_ADD, pointer.range, step), LLVMTypeOf(gep));
    if (index.base) pointer = abstract_top(LLVMTypeOf(gep));
  }
  arrfree(terms);
  return pointer;
}

static AbstractValue transfer_select(Evaluator *evaluator, Value select) {
  AbstractValue condition = evaluator->value_of(evaluator, operand(select, 0));
  AbstractValue result = {NULL, RANGE_EMPTY};
  for (int holds = 0; holds < 2; ++holds)
    if (may_be(condition, holds))
      result = abstract_join(result, evaluator->value_of(evaluator, operand(select, 2 - holds)),
                             LLVMTypeOf(select));
  return result;
}

AbstractValue transfer(Evaluator *evaluator, Value value, Meaning meaning) {
  switch (meaning.kind) {
  case MEANS_CONSTANT: return abstract_number(meaning.number);
  case MEANS_COPY: return transfer_copy(evaluator, meaning.a, value);
  case MEANS_OPERATION: return transfer_operation(evaluator, meaning, LLVMTypeOf(value));
  case MEANS_COMPARISON: return (AbstractValue){NULL, compare(evaluator, decode_comparison(value))};
  case MEANS_SELECT: return transfer_select(evaluator, value);
  case MEANS_GEP: return transfer_gep(evaluator, value);
  default: return abstract_top(LLVMTypeOf(value));
  }
}

bool may_take(Evaluator *evaluator, Value terminator, unsigned index) {
  if (LLVMIsABranchInst(terminator) && LLVMIsConditional(terminator))
    return may_be(evaluator->value_of(evaluator, LLVMGetCondition(terminator)), !index);
  if (!LLVMIsASwitchInst(terminator)) return true;
  AbstractValue chosen = evaluator->value_of(evaluator, operand(terminator, 0));
  if (!is_single_number(chosen)) return true;
  if (index)
    return abstract_equals(chosen, evaluator->value_of(evaluator, LLVMGetSwitchCaseValue(terminator, index)));
  for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); ++i)
    if (may_take(evaluator, terminator, i)) return false;
  return true;
}
