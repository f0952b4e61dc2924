#include "powers_of_two.h"

#include "ranges.h"
#include "symbols.h"

static bool is_constant_power(Poly value) {
  int64_t number = 0;
  return poly_is_constant(value, &number) && is_power_of_two(number);
}

Node require_power_of_two(Analysis *analysis, Poly value) {
  if (poly_is_uniform(value)) {
    Node range = bound(analysis, value, NULL);
    Node below = apply(analysis, RANGE_SUBTRACT, range, constant(analysis, range_of(1)));
    return require(analysis, apply(analysis, RANGE_AND, range, below), RANGE_ZERO);
  }
  Poly plain = without_wraps(analysis, value);
  const Symbol *symbol = poly_symbol(plain);
  bool shifts = symbol && symbol->kind == SYMBOL_OPERATION && symbol->op == RANGE_SHIFT;
  bool scales = symbol && (symbol->kind == SYMBOL_DIV_RECURRENCE || symbol->kind == SYMBOL_MUL_RECURRENCE ||
                           is_quotient(symbol));
  if (!shifts && !(scales && is_constant_power(symbol->operands[1]))) return constant(analysis, RANGE_ALL);
  return apply(analysis, RANGE_ADD, require_power_of_two(analysis, symbol->operands[0]),
               require(analysis, bound(analysis, difference(analysis, value, plain), NULL), RANGE_ZERO));
}
