#include "congruences.h"

#include "normalize/pointers.h"
#include "ranges.h"
#include "translation.h"

enum { CASE_DEPTH_LIMIT = 4, WIDEST_ALIGNMENT = 16 };

Poly uneven_terms(Analysis *analysis, Poly address, int64_t alignment) {
  if (!address) return NULL;
  Poly rest = uneven_terms(analysis, address->rest, alignment);
  return address->coefficient % alignment ? poly_prepend(&analysis->algebra, address, rest) : rest;
}

// A new array of the values that a select or a phi picks from.
static Poly *cases_of(Analysis *analysis, const Symbol *symbol) {
  Poly *cases = NULL;
  for (int side = 0; symbol->kind == SYMBOL_SELECT && side < 2; ++side) arrput(cases, symbol->operands[side]);
  for (unsigned i = 0; symbol->kind == SYMBOL_PHI && i < LLVMCountIncoming(symbol->value); ++i)
    arrput(cases, difference(analysis, poly_of(analysis, LLVMGetIncomingValue(symbol->value, i)),
                             symbol->operands[0]));
  return cases;
}

static void require_multiple(Analysis *analysis, Poly uniform, int64_t alignment, Misalignment *result) {
  Node rest =
      apply(analysis, RANGE_MODULO, bound(analysis, uniform, NULL), constant(analysis, range_of(alignment)));
  result->node = apply(analysis, RANGE_HULL, result->node, rest);
}

// `x % 16` is as far from a multiple of 4 as `x` is, so the two cancel in an address that is rounded down.
static Poly without_remainders(Analysis *analysis, Poly value, int64_t alignment) {
  Poly result = value;
  FOR_TERMS(term, value) {
    const Symbol *symbol = term->variable;
    int64_t divisor = 0;
    if (!symbol || symbol->kind != SYMBOL_OPERATION || symbol->op != RANGE_MODULO ||
        term->coefficient != -1 || term->scale || !poly_is_constant(symbol->operands[1], &divisor) ||
        divisor % alignment)
      continue;
    result = difference(analysis, sum(analysis, result, poly_of_symbol(&analysis->algebra, symbol)),
                        symbol->operands[0]);
  }
  return result;
}

// The offset of a rounded address within a variable is that address less the variable's, which can be
// aligned.
static bool aligns_origin(Poly term, int64_t alignment) {
  Value variable = term->variable->kind == SYMBOL_OPAQUE ? term->variable->value : NULL;
  if (term->coefficient != -1 || alignment > WIDEST_ALIGNMENT ||
      (!LLVMIsAAllocaInst(variable) && !LLVMIsAGlobalVariable(variable)))
    return false;
  align_variable(variable, alignment);
  return true;
}

// A sum is aligned if its uniform part and the coefficient of each variable are.
static void require_alignment(Analysis *analysis, Poly value, int64_t alignment, int depth,
                              Misalignment *result) {
  value = uneven_terms(analysis, without_remainders(analysis, value, alignment), alignment);
  require_multiple(analysis, poly_coefficient(&analysis->algebra, value, NULL), alignment, result);
  FOR_TERMS(term, value) {
    const Symbol *symbol = term->variable;
    if (!symbol || (term->rest && term->rest->variable == symbol) || aligns_origin(term, alignment)) continue;
    // Wrapping at 32 or 64 bits leaves the low bits alone.
    if (symbol->kind == SYMBOL_WRAP && symbol->operand_limits.hi >= INT32_MAX &&
        symbol->operand_limits.hi < INT64_MAX)
      continue;
    int64_t ignored = 0;
    Poly factor = poly_coefficient(&analysis->algebra, value, symbol);
    Poly *cases = depth < CASE_DEPTH_LIMIT ? cases_of(analysis, symbol) : NULL;
    FOR_EACH(each, cases)
      require_alignment(analysis, product(analysis, factor, *each), alignment, depth + 1, result);
    if (!cases) {
      require_multiple(analysis, factor, alignment, result);
      result->depends_on_thread |= poly_is_constant(factor, &ignored);
    }
    arrfree(cases);
  }
}

Misalignment misalignment_of(Analysis *analysis, Poly address, int64_t alignment) {
  Misalignment result = {.node = constant(analysis, RANGE_ZERO)};
  require_alignment(analysis, address, alignment, 0, &result);
  return result;
}
