#include "symbols.h"

enum { SHORT_BITS = 16, EXPANSION_LIMIT = 12 };

static Poly intern(Analysis *analysis, MemoKey key, Symbol symbol) {
  Poly poly = memo_get(&analysis->symbols, key);
  if (!poly) {
    poly = poly_new_symbol(&analysis->algebra, symbol);
    memo_set(&analysis->symbols, key, poly);
  }
  return poly;
}

Poly leaf(Analysis *analysis, Node node, bool is_uniform) {
  return intern(analysis, KEY(SYMBOL_LEAF, node, is_uniform),
                (Symbol){.kind = SYMBOL_LEAF,
                         .is_uniform = is_uniform,
                         .node = node,
                         .limits = range_in_any_launch(&analysis->program, node)});
}

Poly wrap(Analysis *analysis, Poly value, Range limits) {
  if (range_contains(limits, poly_limits(value))) return NULL;
  return intern(analysis, KEY(SYMBOL_WRAP, value, constant(analysis, limits)),
                (Symbol){.kind = SYMBOL_WRAP,
                         .is_uniform = poly_is_uniform(value),
                         .limits = RANGE_ALL,
                         .operand_limits = limits,
                         .operands = {value}});
}

Poly operation(Analysis *analysis, RangeOp op, Poly a, Poly b, Range operand_limits) {
  Range limits = range_apply(op, range_apply(RANGE_MEET, poly_limits(a), operand_limits),
                             range_apply(RANGE_MEET, poly_limits(b), operand_limits));
  if (range_is_single(limits)) return number(analysis, limits.lo);
  if (range_is_empty(limits)) limits = RANGE_ALL;
  return intern(analysis, KEY(SYMBOL_OPERATION | op << 8, a, b, constant(analysis, operand_limits)),
                (Symbol){.kind = SYMBOL_OPERATION,
                         .is_uniform = poly_is_uniform(a) && poly_is_uniform(b),
                         .limits = limits,
                         .operand_limits = operand_limits,
                         .op = op,
                         .operands = {a, b}});
}

Poly product(Analysis *analysis, Poly a, Poly b) {
  // An index such as `j * (x_end - x_begin + 1) * (y_end - y_begin + 1)` would get too many terms.
  if (a && b && a->rest && b->rest && a->length * b->length > EXPANSION_LIMIT) {
    Poly *factor = poly_is_uniform(b) ? &b : &a;
    if (poly_is_uniform(*factor)) *factor = operation(analysis, RANGE_ADD, *factor, NULL, RANGE_ALL);
  }
  if (poly_is_uniform(a) || poly_is_uniform(b)) return poly_multiply(&analysis->algebra, a, b);
  return operation(analysis, RANGE_MULTIPLY, a, b, RANGE_ALL);
}

static Poly low_bits(Analysis *analysis, Poly value, unsigned bits) {
  if (range_contains(unsigned_limits(bits), poly_limits(value))) return value;
  return operation(analysis, RANGE_MODULO, value, number(analysis, INT64_C(1) << bits), RANGE_ALL);
}

Poly as_signed(Analysis *analysis, Poly value, unsigned bits) {
  if (bits > SHORT_BITS || range_contains(signed_limits(bits), poly_limits(value)))
    return sum(analysis, value, wrap(analysis, value, signed_limits(bits)));
  Poly half = number(analysis, INT64_C(1) << (bits - 1));
  return difference(analysis, low_bits(analysis, sum(analysis, value, half), bits), half);
}

// Wider arithmetic is never taken modulo its width: where `nsw` lets the optimiser widen it, the twin
// would not wrap as the proof did. Constants, arguments and loaded values involve no arithmetic.
Poly as_unsigned(Analysis *analysis, Poly value, unsigned bits) {
  int64_t ignored = 0;
  const Symbol *symbol = poly_symbol(value);
  bool is_plain = poly_is_constant(value, &ignored) ||
                  (symbol && (symbol->kind == SYMBOL_LEAF || symbol->kind == SYMBOL_OPAQUE));
  if (bits <= SHORT_BITS || (is_plain && bits < 63)) return low_bits(analysis, value, bits);
  return sum(analysis, value, wrap(analysis, value, unsigned_limits(bits)));
}

Poly without_wraps(Analysis *analysis, Poly value) {
  if (!value) return NULL;
  Poly rest = without_wraps(analysis, value->rest);
  return !value->variable || term_varies(value) ? poly_prepend(&analysis->algebra, value, rest) : rest;
}

static bool symbol_varies_in(Analysis *analysis, const Symbol *symbol, const Loop *loop) {
  switch (symbol->kind) {
  case SYMBOL_LEAF: return false;
  case SYMBOL_COUNTER:
  case SYMBOL_DIV_RECURRENCE:
  case SYMBOL_ADD_RECURRENCE:
  case SYMBOL_MUL_RECURRENCE: return shim_loop_contains(loop, shim_loop_header(symbol->loop));
  case SYMBOL_OPAQUE:
  case SYMBOL_PHI:
    return !symbol->value ||
           (LLVMIsAInstruction(symbol->value) && shim_loop_contains(loop, block_of(symbol->value)));
  default: break;
  }
  MemoKey key = KEY(symbol, loop);
  if (!memo_has(&analysis->symbols, key)) {
    bool varies = false;
    for (int i = 0; i < SYMBOL_OPERANDS; ++i) varies |= varies_in(analysis, symbol->operands[i], loop);
    memo_set_number(&analysis->symbols, key, varies);
  }
  return memo_number(&analysis->symbols, key);
}

bool varies_in(Analysis *analysis, Poly value, const Loop *loop) {
  FOR_TERMS(term, value)
    if (term->variable && symbol_varies_in(analysis, term->variable, loop)) return true;
  return false;
}
