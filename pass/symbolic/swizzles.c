#include "swizzles.h"

#include "ranges.h"
#include "semantics.h"

enum { INDEX_LIMIT = 1024, DEPTH_LIMIT = 10, SEARCH_BUDGET = 300 };

static bool is_thread_index(const Symbol *symbol) {
  return symbol->kind == SYMBOL_LEAF && !symbol->is_uniform &&
         range_contains((Range){0, INDEX_LIMIT - 1}, symbol->limits);
}

typedef struct {
  const Symbol *wanted; // Null for any index under an exclusive or.
  int budget;
} Search;

static const Symbol *find_index(Search *search, Poly value, bool is_under_xor, int depth) {
  FOR_TERMS(term, depth < DEPTH_LIMIT ? value : NULL) {
    const Symbol *symbol = term->variable;
    if (!term_varies(term) || --search->budget < 0) continue;
    if (search->wanted ? symbol == search->wanted : is_under_xor && is_thread_index(symbol)) return symbol;
    bool is_operation = symbol->kind == SYMBOL_OPERATION;
    for (int i = 0; (is_operation || symbol->kind == SYMBOL_SELECT) && i < SYMBOL_OPERANDS; ++i) {
      const Symbol *found = find_index(search, symbol->operands[i],
                                       is_under_xor || (is_operation && symbol->op == RANGE_XOR), depth + 1);
      if (found) return found;
    }
  }
  return NULL;
}

static Poly terms_with(Analysis *analysis, Poly value, const Symbol *index) {
  Poly part = NULL;
  FOR_TERMS(term, value) {
    Poly own = poly_of_term(&analysis->algebra, term);
    if (!term->scale && find_index(&(Search){index, SEARCH_BUDGET}, own, false, 0))
      part = sum(analysis, part, own);
  }
  return part;
}

static Node bound_by_warps(Analysis *analysis, Poly value, const Symbol *index, const Guard *guard) {
  Poly itself = poly_of_symbol(&analysis->algebra, index);
  Node present = bound(analysis, itself, guard);
  Node input = node_variable(&analysis->program, index->limits);
  Subprogram steps = subprogram_create(&analysis->program, input,
                                       bound(analysis, value, assume_range(analysis, guard, itself, input)));
  Node result = constant(analysis, RANGE_EMPTY);
  Range threads = RANGE_EMPTY;
  Range range = RANGE_EMPTY;
  for (int64_t first = 0; first <= index->limits.hi + WARP_SIZE; first += WARP_SIZE) {
    Range own = RANGE_EMPTY;
    for (int64_t thread = first; thread < first + WARP_SIZE && thread <= index->limits.hi; ++thread)
      own = range_apply(RANGE_HULL, own, subprogram_run(&steps, range_of(thread)));
    // Warps that add nothing join those before them.
    if (first > index->limits.hi || !range_contains(range, own)) {
      result = apply(analysis, RANGE_HULL, result,
                     apply(analysis, RANGE_GIVEN, constant(analysis, range),
                           apply(analysis, RANGE_MEET, present, constant(analysis, threads))));
      threads.lo = first;
      range = own;
    }
    threads.hi = first + WARP_SIZE - 1;
  }
  subprogram_destroy(&steps);
  return result;
}

Node bound_swizzle(Analysis *analysis, Poly value, const Guard *guard) {
  const Symbol *index = find_index(&(Search){NULL, SEARCH_BUDGET}, value, false, 0);
  Poly part = index ? terms_with(analysis, value, index) : NULL;
  if (!part) return constant(analysis, RANGE_ALL);
  MemoKey key = KEY(part, guard, index);
  if (!memo_has(&analysis->ranges, key)) {
    Node range = bound_by_warps(analysis, part, index, guard);
    memo_set_number(&analysis->ranges, key, range);
  }
  Node rest = bound(analysis, difference(analysis, value, part), guard);
  return apply(analysis, RANGE_ADD, memo_number(&analysis->ranges, key), rest);
}
