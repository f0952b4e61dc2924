#include "translation.h"

#include "inductive_ranges.h"
#include "normalize/pointers.h"
#include "recurrences.h"

enum { DEPTH_LIMIT = 400, ADDRESS_BITS = 57 };

Poly signed_poly_of(Analysis *analysis, Value value) {
  return as_signed(analysis, poly_of(analysis, value), bits_of(value));
}
Poly unsigned_poly_of(Analysis *analysis, Value value) {
  return as_unsigned(analysis, poly_of(analysis, value), bits_of(value));
}

Poly opaque_poly(Analysis *analysis, Value value) {
  bool is_object = LLVMIsAAllocaInst(value) || LLVMIsAGlobalVariable(value);
  Symbol symbol = {.kind = SYMBOL_OPAQUE, .value = value};
  symbol.fills_limits = LLVMIsAPHINode(value) && find_inductive_range(value, &symbol.limits);
  if (!symbol.fills_limits)
    symbol.limits = is_object ? (Range){1 << 20, INT64_C(1) << ADDRESS_BITS} : opaque_limits(value);
  return poly_new_symbol(&analysis->algebra, symbol);
}

// Equal to `value` where that lies within `limits`, and else any integer.
static Poly poly_within(Analysis *analysis, Value value, Range limits) {
  Poly poly = poly_of(analysis, value);
  return sum(analysis, poly, wrap(analysis, poly, limits));
}

static Poly read_operand(Analysis *analysis, Operand source) {
  Value value = source.value;
  switch (source.reading) {
  case READ_MODULAR: return poly_of(analysis, value);
  case READ_SIGNED: return signed_poly_of(analysis, value);
  case READ_BITWISE:
  case READ_UNSIGNED: return unsigned_poly_of(analysis, value);
  case READ_NEGATED: return difference(analysis, NULL, signed_poly_of(analysis, value));
  case READ_POWER:
    return operation(analysis, RANGE_SHIFT, number(analysis, 1),
                     poly_within(analysis, value, (Range){0, bits_of(value) - 1}), RANGE_ALL);
  case READ_MASK:
    return sum(analysis, read_operand(analysis, (Operand){value, READ_POWER}), number(analysis, -1));
  case READ_SIGNED_24: return poly_within(analysis, value, signed_limits(MUL24_BITS));
  case READ_UNSIGNED_24: return poly_within(analysis, value, unsigned_limits(MUL24_BITS));
  default: return opaque_poly(analysis, value);
  }
}

// Holds both operands as they are read.
static Range operand_limits(Meaning meaning) {
  unsigned bits = bits_of(meaning.a.value);
  if (meaning.a.reading == READ_UNSIGNED || meaning.a.reading == READ_BITWISE)
    return bits < 63 ? unsigned_limits(bits) : RANGE_NATURAL;
  return meaning.b.reading == READ_SIGNED && bits < 64 ? signed_limits(bits) : RANGE_ALL;
}

// Dynamic shared memory starts at a multiple of its alignment, so the launch decides the low bits of an
// address in it.
static Poly remainder_by_power(Analysis *analysis, Poly value, int64_t divisor) {
  Poly rest = value;
  FOR_TERMS(term, divisor <= DYNAMIC_SHARED_ALIGNMENT ? value : NULL) {
    Value root = term->variable && term->variable->kind == SYMBOL_OPAQUE ? term->variable->value : NULL;
    if (!root || !is_dynamic_shared(root)) continue;
    align_variable(root, DYNAMIC_SHARED_ALIGNMENT);
    rest = difference(analysis, rest, poly_of_term(&analysis->algebra, term));
  }
  return operation(analysis, RANGE_MODULO, rest, number(analysis, divisor), RANGE_ALL);
}

static bool match_mask(Analysis *analysis, Value masked, Value mask, Poly *result) {
  int64_t bits = 0;
  if (!poly_is_constant(poly_of(analysis, mask), &bits)) return false;
  Poly value = poly_of(analysis, masked);
  Poly granule = number(analysis, granule_of_mask(bits));
  if (modulus_of_mask(bits)) *result = remainder_by_power(analysis, value, modulus_of_mask(bits));
  if (granule)
    *result = product(analysis, operation(analysis, RANGE_FLOOR, value, granule, RANGE_ALL), granule);
  return modulus_of_mask(bits) || granule;
}

static Poly translate_operation(Analysis *analysis, Meaning meaning) {
  Poly masked = NULL;
  if (meaning.op == RANGE_AND && meaning.a.reading == READ_SIGNED &&
      (match_mask(analysis, meaning.b.value, meaning.a.value, &masked) ||
       match_mask(analysis, meaning.a.value, meaning.b.value, &masked)))
    return masked;
  Poly b = read_operand(analysis, meaning.b);
  Poly a = read_operand(analysis, meaning.a);
  switch (meaning.op) {
  case RANGE_ADD: return sum(analysis, a, b);
  case RANGE_SUBTRACT: return difference(analysis, a, b);
  case RANGE_MULTIPLY: return product(analysis, a, b);
  default: return operation(analysis, meaning.op, a, b, operand_limits(meaning));
  }
}

static Poly select_symbol(Analysis *analysis, Value condition, Poly then, Poly otherwise) {
  Symbol symbol = {.kind = SYMBOL_SELECT,
                   .value = condition,
                   .operands = {then, otherwise},
                   .limits = range_apply(RANGE_HULL, poly_limits(then), poly_limits(otherwise))};
  if (then == otherwise) return then;
  if (LLVMIsAICmpInst(condition)) {
    symbol.operands[2] = poly_of(analysis, operand(condition, 0));
    symbol.operands[3] = poly_of(analysis, operand(condition, 1));
  } else {
    symbol.operands[2] = poly_of(analysis, condition);
  }
  symbol.is_uniform = true;
  for (int i = 0; i < SYMBOL_OPERANDS; ++i) symbol.is_uniform &= poly_is_uniform(symbol.operands[i]);
  return poly_new_symbol(&analysis->algebra, symbol);
}

// `a < b ? a : b` and its like.
static bool match_min_max(Value select, Meaning *meaning) {
  Value condition = operand(select, 0);
  Comparison test = decode_comparison(condition);
  Value if_less = operand(select, 1 + test.is_negated);
  Value otherwise = operand(select, 2 - test.is_negated);
  bool is_min = if_less == test.left && otherwise == test.right;
  bool is_max = if_less == test.right && otherwise == test.left;
  if (!is_ordering(test) || !is_integer(select) || (!is_min && !is_max)) return false;
  Reading reading = test.kind == COMPARES_SIGNED ? READ_SIGNED : READ_UNSIGNED;
  *meaning = (Meaning){MEANS_OPERATION, is_min ? RANGE_MIN : RANGE_MAX, .a = {operand(condition, 0), reading},
                       .b = {operand(condition, 1), reading}};
  return true;
}

static Poly translate_select(Analysis *analysis, Value select) {
  Meaning min_max;
  if (match_min_max(select, &min_max)) return translate_operation(analysis, min_max);
  Value root = is_pointer(select) ? single_root(analysis->roots, select) : NULL;
  Poly start = root ? poly_of(analysis, root) : NULL;
  Poly otherwise = difference(analysis, poly_of(analysis, operand(select, 2)), start);
  Poly then = difference(analysis, poly_of(analysis, operand(select, 1)), start);
  return sum(analysis, start, select_symbol(analysis, operand(select, 0), then, otherwise));
}

Poly displacement_of(Analysis *analysis, Value gep) {
  GepTerm *terms = gep_terms(analysis->unit->layout, gep);
  Poly total = NULL;
  FOR_EACH(term, terms)
    total = sum(analysis, total,
                term->index ? poly_times(&analysis->algebra, read_operand(analysis, gep_index(term->index)),
                                         term->stride)
                            : number(analysis, term->constant));
  arrfree(terms);
  return total;
}

static Poly translate_index(Analysis *analysis, Node slot) {
  Node last = apply(analysis, RANGE_SUBTRACT, slot, constant(analysis, range_of(1)));
  return leaf(analysis, apply(analysis, RANGE_HULL, constant(analysis, RANGE_ZERO), last), false);
}

static Poly translate_argument(Analysis *analysis, Value value, PlanArgument argument) {
  Range stored = argument.size < sizeof(int64_t) ? signed_limits(8 * argument.size) : RANGE_ALL;
  Poly poly = leaf(analysis, node_argument(&analysis->program, argument, stored), true);
  return bits_of(value) == 1 ? as_unsigned(analysis, poly, 1) : poly;
}

static Poly translate(Analysis *analysis, Value value) {
  PlanArgument argument;
  if (find_argument(analysis->roots, value, &argument)) return translate_argument(analysis, value, argument);
  if (LLVMIsAPHINode(value) && (is_integer(value) || is_pointer(value)) && bits_of(value) <= 64)
    return translate_phi(analysis, value);
  Meaning meaning = decode(value);
  switch (meaning.kind) {
  case MEANS_CONSTANT: return number(analysis, meaning.number);
  case MEANS_COPY: return read_operand(analysis, meaning.a);
  case MEANS_OPERATION: return translate_operation(analysis, meaning);
  case MEANS_COMPARISON: return select_symbol(analysis, value, number(analysis, 1), NULL);
  case MEANS_SELECT: return translate_select(analysis, value);
  case MEANS_GEP: {
    Poly displacement = displacement_of(analysis, value);
    return sum(analysis, poly_of(analysis, operand(value, 0)), displacement);
  }
  case MEANS_EXTENT: return leaf(analysis, meaning.number, true);
  case MEANS_INDEX: return translate_index(analysis, meaning.number);
  case MEANS_LANE: return leaf(analysis, constant(analysis, (Range){0, WARP_SIZE - 1}), false);
  default: return opaque_poly(analysis, value);
  }
}

Poly poly_of(Analysis *analysis, Value value) {
  if (memo_has(&analysis->values, KEY(value))) return memo_get(&analysis->values, KEY(value));
  // A value that depends on itself becomes opaque, and stays so when the outer translation ends.
  bool is_first_visit = memo_add(&analysis->values, KEY(value, true));
  ++analysis->depth;
  Poly poly = is_first_visit && analysis->depth < DEPTH_LIMIT ? translate(analysis, value)
                                                              : opaque_poly(analysis, value);
  --analysis->depth;
  if (memo_has(&analysis->values, KEY(value))) return memo_get(&analysis->values, KEY(value));
  memo_set(&analysis->values, KEY(value), poly);
  return poly;
}
