#include "congruences.h"

#include "normalize/pointers.h"
#include "ranges.h"
#include "translation.h"

enum { CASE_DEPTH_LIMIT = 4, OPERAND_DEPTH_LIMIT = 32, WIDEST_ALIGNMENT = 16, WIDEST_MODULUS = 1 << 24 };

// All requirements hold together, so a symbol that comes round again through a loop needs no more.
typedef struct {
  Analysis *analysis;
  Misalignment result;
  Memo visited;
} Requirements;

Poly uneven_terms(Analysis *analysis, Poly address, int64_t alignment) {
  if (!address) return NULL;
  Poly rest = uneven_terms(analysis, address->rest, alignment);
  return address->coefficient % alignment ? poly_prepend(&analysis->algebra, address, rest) : rest;
}

static Misalignment gather_requirements(Analysis *analysis, Poly address, int64_t alignment, bool goes_deep);

static bool keeps_low_zeros(RangeOp op) {
  return op == RANGE_OR || op == RANGE_XOR || op == RANGE_MIN || op == RANGE_MAX || op == RANGE_MODULO ||
         op == RANGE_REMAINDER;
}

static bool is_opaque_phi(const Symbol *symbol) {
  return symbol->kind == SYMBOL_OPAQUE && !symbol->fills_limits && symbol->value &&
         LLVMIsAPHINode(symbol->value) &&
         (is_pointer(symbol->value) || (is_integer(symbol->value) && bits_of(symbol->value) >= 32));
}

// Returns a new array of values that make the symbol a multiple of a power of two if they all are one. For a
// quotient that power is larger.
static Poly *sources_of(const Requirements *requirements, const Symbol *symbol, int64_t *alignment) {
  Analysis *analysis = requirements->analysis;
  bool goes_deep = requirements->result.may_be_too_strict;
  Poly *sources = NULL;
  int64_t number = 0;
  if (symbol->kind == SYMBOL_PHI || (goes_deep && is_opaque_phi(symbol))) {
    for (unsigned i = 0; i < LLVMCountIncoming(symbol->value); ++i)
      arrput(sources, difference(analysis, poly_of(analysis, LLVMGetIncomingValue(symbol->value, i)),
                                 symbol->operands[0]));
  } else if (goes_deep && is_quotient(symbol)) {
    if (!poly_is_constant(symbol->operands[1], &number) || !is_power_of_two(number) ||
        number > WIDEST_MODULUS / *alignment)
      return NULL;
    *alignment *= number;
    arrput(sources, symbol->operands[0]);
  } else if (goes_deep && symbol->kind == SYMBOL_OPERATION && symbol->op == RANGE_MULTIPLY) {
    arrput(sources, symbol->operands[gather_requirements(analysis, symbol->operands[0], *alignment, false)
                                         .depends_on_thread]);
  } else if (goes_deep && symbol->kind == SYMBOL_OPERATION && symbol->op == RANGE_AND) {
    for (int side = 0; side < 2 && !sources; ++side)
      if (poly_is_constant(symbol->operands[side], &number))
        arrput(sources, symbol->operands[number % *alignment ? 1 - side : side]);
  } else if (symbol->kind == SYMBOL_SELECT ||
             (goes_deep && symbol->kind == SYMBOL_OPERATION && keeps_low_zeros(symbol->op))) {
    for (int side = 0; side < 2; ++side) arrput(sources, symbol->operands[side]);
  }
  return sources;
}

static void require_multiple(Requirements *requirements, Poly uniform, int64_t alignment) {
  Analysis *analysis = requirements->analysis;
  Node rest =
      apply(analysis, RANGE_MODULO, bound(analysis, uniform, NULL), constant(analysis, range_of(alignment)));
  requirements->result.node = apply(analysis, RANGE_HULL, requirements->result.node, rest);
  requirements->result.depends_on_thread |=
      requirements->result.may_be_too_strict &&
      !range_contains(range_in_any_launch(&analysis->program, rest), RANGE_ZERO);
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

// An offset within a variable can be made of addresses in it, and the variable can be aligned.
static bool aligns_origin(Poly term, int64_t alignment) {
  Value variable = term->variable->kind == SYMBOL_OPAQUE ? term->variable->value : NULL;
  if (alignment > WIDEST_ALIGNMENT || (!LLVMIsAAllocaInst(variable) && !LLVMIsAGlobalVariable(variable)) ||
      (term->coefficient != -1 && LLVMIsAGlobalVariable(variable) && LLVMIsDeclaration(variable) &&
       !is_dynamic_shared(variable)))
    return false;
  align_variable(variable, alignment);
  return true;
}

static void require_alignment(Requirements *requirements, Poly value, int64_t alignment, int depth);

static void require_of_symbol(Requirements *requirements, const Symbol *symbol, Poly factor,
                              int64_t alignment, int depth) {
  int64_t number = 0;
  bool is_constant = poly_is_constant(factor, &number);
  // What the factor brings, the symbol need not.
  int64_t needed = is_constant ? alignment / (number & -number) : alignment;
  Poly rest = is_constant ? poly_constant(&requirements->analysis->algebra, 1) : factor;
  if (!memo_add(&requirements->visited, KEY(symbol, rest, needed))) return;
  Poly *sources = depth < (requirements->result.may_be_too_strict ? OPERAND_DEPTH_LIMIT : CASE_DEPTH_LIMIT)
                      ? sources_of(requirements, symbol, &needed)
                      : NULL;
  FOR_EACH(source, sources)
    require_alignment(requirements, product(requirements->analysis, rest, *source), needed, depth + 1);
  if (!sources) {
    require_multiple(requirements, factor, alignment);
    requirements->result.depends_on_thread |= is_constant;
  }
  arrfree(sources);
}

// A sum is aligned if its uniform part and each of its other terms are.
static void require_alignment(Requirements *requirements, Poly value, int64_t alignment, int depth) {
  Analysis *analysis = requirements->analysis;
  value = uneven_terms(analysis, without_remainders(analysis, value, alignment), alignment);
  require_multiple(requirements, poly_coefficient(&analysis->algebra, value, NULL), alignment);
  FOR_TERMS(term, value) {
    const Symbol *symbol = term->variable;
    if (!symbol || (term->rest && term->rest->variable == symbol) || aligns_origin(term, alignment)) continue;
    // Wrapping at 32 or 64 bits leaves the low bits alone.
    if (symbol->kind == SYMBOL_WRAP && symbol->operand_limits.hi >= INT32_MAX &&
        symbol->operand_limits.hi < INT64_MAX)
      continue;
    require_of_symbol(requirements, symbol, poly_coefficient(&analysis->algebra, value, symbol), alignment,
                      depth);
  }
}

static Misalignment gather_requirements(Analysis *analysis, Poly address, int64_t alignment, bool goes_deep) {
  Requirements requirements = {
      .analysis = analysis,
      .result = {.node = constant(analysis, RANGE_ZERO), .may_be_too_strict = goes_deep}};
  require_alignment(&requirements, address, alignment, 0);
  hmfree(requirements.visited);
  return requirements.result;
}

Misalignment misalignment_of(Analysis *analysis, Poly address, int64_t alignment) {
  Misalignment plain = gather_requirements(analysis, address, alignment, false);
  if (!plain.depends_on_thread) return plain;
  Misalignment deep = gather_requirements(analysis, address, alignment, true);
  return deep.depends_on_thread ? plain : deep;
}
