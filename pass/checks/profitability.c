#include "profitability.h"

#include "symbolic/congruences.h"
#include "symbolic/ranges.h"
#include "symbolic/translation.h"

#include <limits.h>

bool has_unread_guard(Poly offset, const Guard *guard) {
  for (const Guard *fact = guard; within_horizon(fact, guard); fact = fact->outer) {
    const Symbol *symbol = poly_symbol(fact->quantity);
    if (!symbol || symbol->kind != SYMBOL_OPERATION || is_quotient(symbol) || symbol->op == RANGE_MIN ||
        symbol->op == RANGE_MAX)
      continue;
    if (!poly_has_variable(offset, symbol) && poly_shares_variable(offset, symbol->operands[0]) &&
        offset->rest)
      return true;
  }
  return false;
}

bool rests_on_loaded_limit(Poly offset, const Guard *guard) {
  FOR_TERMS(term, offset) {
    bool is_limited[2] = {0}; // By the launch, and by a loaded value.
    for (const Guard *fact = guard; term_varies(term) && within_horizon(fact, guard); fact = fact->outer)
      if (poly_has_variable(fact->quantity, term->variable))
        is_limited[has_opaque_symbol(fact->quantity)] = true;
    if (is_limited[true] && !is_limited[false] && term->variable->kind != SYMBOL_OPAQUE) return true;
  }
  return false;
}

bool is_under_flag(const Guard *guard) {
  for (const Guard *fact = guard; within_horizon(fact, guard); fact = fact->outer) {
    const Symbol *symbol = poly_symbol(fact->quantity);
    if (symbol && symbol->kind == SYMBOL_OPERATION) symbol = poly_symbol(symbol->operands[0]);
    if (symbol && (symbol->kind == SYMBOL_PHI || symbol->kind == SYMBOL_OPAQUE) && symbol->value &&
        LLVMIsAPHINode(symbol->value) && bits_of(symbol->value) <= CHAR_BIT)
      return true;
  }
  return false;
}

static bool is_linear(Poly value) {
  FOR_TERMS(term, value)
    if (term_varies(term) && term->variable->kind != SYMBOL_LEAF && term->variable->kind != SYMBOL_COUNTER)
      return false;
  return true;
}

bool is_doubtful(Poly offset, const Guard *guard) {
  for (const Guard *fact = guard; within_horizon(fact, guard); fact = fact->outer)
    if (!is_linear(fact->quantity)) return true;
  return !is_linear(offset);
}

bool tests_alignment(Analysis *analysis, Poly address, int64_t alignment, const Guard *guard) {
  Poly uneven = uneven_terms(analysis, address, alignment);
  for (const Guard *fact = guard; within_horizon(fact, guard); fact = fact->outer) {
    const Symbol *symbol = poly_symbol(fact->quantity);
    if (symbol && symbol->kind == SYMBOL_OPERATION && symbol->op == RANGE_MODULO &&
        poly_shares_variable(uneven, symbol->operands[0]))
      return true;
  }
  return false;
}

bool is_plain_comparison(Value condition) {
  if (opcode_of(condition) == LLVMAnd)
    return LLVMIsAICmpInst(operand(condition, 0)) && LLVMIsAICmpInst(operand(condition, 1));
  return LLVMIsAICmpInst(condition) && LLVMGetICmpPredicate(condition) > LLVMIntNE;
}
