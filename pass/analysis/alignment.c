#include "alignment.h"

#include "bounding.h"
#include "prepare/pointers.h"
#include "values.h"

enum { CASE_DEPTH_LIMIT = 4, WIDEST_ALIGNMENT = 16 };

Poly uneven_terms(Analysis *analysis, Poly address, int64_t alignment) {
  Poly uneven = NULL;
  FOR_TERMS(term, address)
    if (term->coefficient % alignment) uneven = sum(analysis, uneven, poly_of_term(&analysis->algebra, term));
  return uneven;
}

// A new array of the values that a choice or a merge picks from.
static Poly *cases_of(Analysis *analysis, const Atom *atom) {
  Poly *cases = NULL;
  for (int side = 0; atom->kind == ATOM_CHOICE && side < 2; ++side) arrput(cases, atom->operands[side]);
  for (unsigned i = 0; atom->kind == ATOM_MERGE && i < LLVMCountIncoming(atom->value); ++i)
    arrput(cases,
           difference(analysis, poly_of(analysis, LLVMGetIncomingValue(atom->value, i)), atom->operands[0]));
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
    const Atom *atom = term->variable;
    int64_t divisor = 0;
    if (!atom || atom->kind != ATOM_OPERATION || atom->op != RANGE_MODULO || term->coefficient != -1 ||
        term->scale || !poly_is_constant(atom->operands[1], &divisor) || divisor % alignment)
      continue;
    result = difference(analysis, sum(analysis, result, poly_of_atom(&analysis->algebra, atom)),
                        atom->operands[0]);
  }
  return result;
}

// The offset of a rounded address within a variable is that address less the variable's, which can be
// aligned.
static bool aligns_origin(Poly term, int64_t alignment) {
  Value variable = term->variable->kind == ATOM_OPAQUE ? term->variable->value : NULL;
  if (term->coefficient != -1 || alignment > WIDEST_ALIGNMENT ||
      (!LLVMIsAAllocaInst(variable) && !LLVMIsAGlobalVariable(variable)))
    return false;
  align_variable(variable, alignment);
  return true;
}

// A sum is aligned if its uniform part and the coefficient of each variable are.
static void examine(Analysis *analysis, Poly value, int64_t alignment, int depth, Misalignment *result) {
  value = uneven_terms(analysis, without_remainders(analysis, value, alignment), alignment);
  require_multiple(analysis, poly_coefficient(&analysis->algebra, value, NULL), alignment, result);
  FOR_TERMS(term, value) {
    const Atom *atom = term->variable;
    if (!atom || (term->rest && term->rest->variable == atom) || aligns_origin(term, alignment)) continue;
    // Wrapping at 32 or 64 bits leaves the low bits alone.
    if (atom->kind == ATOM_WRAP && atom->operand_limits.hi >= INT32_MAX &&
        atom->operand_limits.hi < INT64_MAX)
      continue;
    int64_t ignored = 0;
    Poly factor = poly_coefficient(&analysis->algebra, value, atom);
    Poly *cases = depth < CASE_DEPTH_LIMIT ? cases_of(analysis, atom) : NULL;
    FOR_EACH(each, cases) examine(analysis, product(analysis, factor, *each), alignment, depth + 1, result);
    if (!cases) {
      require_multiple(analysis, factor, alignment, result);
      result->depends_on_thread |= poly_is_constant(factor, &ignored);
    }
    arrfree(cases);
  }
}

Misalignment misalignment_of(Analysis *analysis, Poly address, int64_t alignment) {
  Misalignment result = {.node = constant(analysis, RANGE_ZERO)};
  examine(analysis, address, alignment, 0, &result);
  return result;
}
