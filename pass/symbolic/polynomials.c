#include "polynomials.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { TERM_LIMIT = 40, DEGREE_LIMIT = 6 };

void *algebra_keep(Algebra *algebra, const void *bytes, size_t size) {
  void *copy = memcpy(malloc(size), bytes, size);
  arrput(algebra->allocations, copy);
  return copy;
}

void algebra_destroy(Algebra *algebra) {
  FOR_EACH(allocation, algebra->allocations) free(*allocation);
  arrfree(algebra->allocations);
  hmfree(algebra->terms);
  hmfree(algebra->products);
}

static unsigned next_id(const Algebra *algebra) { return arrlenu(algebra->allocations) + 1; }

static const Product *product_link(Algebra *algebra, const Symbol *symbol, const Product *rest) {
  const Product *product = memo_get(&algebra->products, KEY(symbol, rest));
  if (product) return product;
  assert(symbol->is_uniform && (!rest || symbol->id <= rest->symbol->id));
  product = algebra_keep(algebra, &(Product){symbol, rest, next_id(algebra), rest ? rest->degree + 1 : 1},
                         sizeof *product);
  memo_set(&algebra->products, KEY(symbol, rest), product);
  return product;
}

static const Product *product_multiply(Algebra *algebra, const Product *a, const Product *b) {
  if (!a || !b) return a ? a : b;
  if (a->symbol->id > b->symbol->id) return product_multiply(algebra, b, a);
  return product_link(algebra, a->symbol, product_multiply(algebra, a->rest, b));
}

// The factors of `a` that `b` has too or, with `shared` false, the others.
static const Product *product_filter(Algebra *algebra, const Product *a, const Product *b, bool shared) {
  while (a && b && b->symbol->id < a->symbol->id) b = b->rest;
  if (!a) return NULL;
  bool in_both = b && a->symbol == b->symbol;
  const Product *rest = product_filter(algebra, a->rest, in_both ? b->rest : b, shared);
  return in_both == shared ? product_link(algebra, a->symbol, rest) : rest;
}

// Terms are in falling order of this, so that those of one variable stand together and the constant is last.
static uint64_t rank(const Term *term) {
  return (uint64_t)(term->variable ? term->variable->id : 0) << 32 | (term->scale ? term->scale->id : 0);
}

static Poly term_link(Algebra *algebra, int64_t coefficient, const Product *scale, const Symbol *variable,
                      Poly rest) {
  if (!coefficient) return rest;
  MemoKey key = KEY(coefficient, scale, variable, rest);
  Poly poly = memo_get(&algebra->terms, key);
  if (poly) return poly;
  poly = algebra_keep(algebra, &(Term){coefficient, scale, variable, rest, rest ? rest->length + 1 : 1},
                      sizeof *poly);
  assert(!rest || rank(poly) > rank(rest));
  assert(!variable || !variable->is_uniform);
  memo_set(&algebra->terms, key, poly);
  return poly;
}

Poly poly_prepend(Algebra *algebra, Poly term, Poly rest) {
  return rest == term->rest ? term : term_link(algebra, term->coefficient, term->scale, term->variable, rest);
}

Poly poly_constant(Algebra *algebra, int64_t value) { return term_link(algebra, value, NULL, NULL, NULL); }
Poly poly_of_term(Algebra *algebra, Poly term) { return poly_prepend(algebra, term, NULL); }

Poly poly_of_symbol(Algebra *algebra, const Symbol *symbol) {
  return symbol->is_uniform ? term_link(algebra, 1, product_link(algebra, symbol, NULL), NULL, NULL)
                            : term_link(algebra, 1, NULL, symbol, NULL);
}

Poly poly_new_symbol(Algebra *algebra, Symbol symbol) {
  symbol.id = next_id(algebra);
  return poly_of_symbol(algebra, algebra_keep(algebra, &symbol, sizeof symbol));
}

static Poly any_integer(Algebra *algebra) {
  return poly_new_symbol(algebra, (Symbol){.kind = SYMBOL_OPAQUE, .limits = RANGE_ALL});
}

// `a + factor * b`
static Poly merge(Algebra *algebra, Poly a, Poly b, int64_t factor, bool *overflowed) {
  if (!b || (!a && factor == 1)) return b ? b : a;
  if (a && rank(a) > rank(b)) return poly_prepend(algebra, a, merge(algebra, a->rest, b, factor, overflowed));
  int64_t coefficient = 0;
  *overflowed |= __builtin_mul_overflow(b->coefficient, factor, &coefficient);
  if (a && rank(a) == rank(b)) {
    *overflowed |= __builtin_add_overflow(coefficient, a->coefficient, &coefficient);
    a = a->rest;
  }
  *overflowed |= coefficient == INT64_MIN;
  return term_link(algebra, coefficient, b->scale, b->variable,
                   merge(algebra, a, b->rest, factor, overflowed));
}

static Poly add_multiple(Algebra *algebra, Poly a, Poly b, int64_t factor) {
  bool overflowed = false;
  Poly sum = merge(algebra, a, b, factor, &overflowed);
  return overflowed || (sum && sum->length > TERM_LIMIT) ? any_integer(algebra) : sum;
}

Poly poly_add(Algebra *algebra, Poly a, Poly b) { return add_multiple(algebra, a, b, 1); }
Poly poly_subtract(Algebra *algebra, Poly a, Poly b) {
  return a == b ? NULL : add_multiple(algebra, a, b, -1);
}
Poly poly_times(Algebra *algebra, Poly a, int64_t factor) { return add_multiple(algebra, NULL, a, factor); }

Poly poly_multiply(Algebra *algebra, Poly a, Poly b) {
  assert(poly_is_uniform(a) || poly_is_uniform(b));
  int64_t factor = 0;
  if (poly_is_constant(a, &factor)) return poly_times(algebra, b, factor);
  if (poly_is_constant(b, &factor)) return poly_times(algebra, a, factor);
  Poly sum = NULL;
  FOR_TERMS(x, a)
    FOR_TERMS(y, b) {
      int64_t coefficient = 0;
      const Product *scale = product_multiply(algebra, x->scale, y->scale);
      if (__builtin_mul_overflow(x->coefficient, y->coefficient, &coefficient) || coefficient == INT64_MIN ||
          (scale && scale->degree > DEGREE_LIMIT))
        return any_integer(algebra);
      sum = poly_add(algebra, sum,
                     term_link(algebra, coefficient, scale, x->variable ? x->variable : y->variable, NULL));
    }
  return sum;
}

static Poly part_of(Algebra *algebra, Poly a, bool varying) {
  if (!a) return NULL;
  Poly rest = part_of(algebra, a->rest, varying);
  return term_varies(a) == varying ? poly_prepend(algebra, a, rest) : rest;
}

Poly poly_varying_part(Algebra *algebra, Poly a) { return part_of(algebra, a, true); }
Poly poly_fixed_part(Algebra *algebra, Poly a) { return part_of(algebra, a, false); }

Poly poly_coefficient(Algebra *algebra, Poly a, const Symbol *variable) {
  if (!a) return NULL;
  Poly rest = poly_coefficient(algebra, a->rest, variable);
  return a->variable == variable ? term_link(algebra, a->coefficient, a->scale, NULL, rest) : rest;
}

Poly poly_divide(Algebra *algebra, Poly a, Poly term) {
  if (!a) return NULL;
  Poly rest = poly_divide(algebra, a->rest, term);
  if (a->coefficient == INT64_MIN || a->coefficient % term->coefficient ||
      product_filter(algebra, term->scale, a->scale, false))
    return rest;
  return poly_add(algebra,
                  term_link(algebra, a->coefficient / term->coefficient,
                            product_filter(algebra, a->scale, term->scale, false), a->variable, NULL),
                  rest);
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : llabs(a); }

Poly poly_content(Algebra *algebra, Poly a) {
  int64_t divisor = 0;
  const Product *scale = a->scale;
  FOR_TERMS(term, a) {
    divisor = common_divisor(term->coefficient, divisor);
    scale = product_filter(algebra, scale, term->scale, true);
  }
  return term_link(algebra, a->coefficient < 0 ? -divisor : divisor, scale, NULL, NULL);
}

bool poly_is_constant(Poly a, int64_t *value) {
  *value = a ? a->coefficient : 0;
  return !a || (!a->variable && !a->scale);
}

bool poly_is_uniform(Poly a) { return !a || !a->variable; }

const Symbol *poly_symbol(Poly a) {
  if (!a || a->rest || a->coefficient != 1) return NULL;
  if (a->variable) return a->scale ? NULL : a->variable;
  return a->scale && a->scale->degree == 1 ? a->scale->symbol : NULL;
}

unsigned poly_variable_count(Poly a) {
  unsigned count = 0;
  FOR_TERMS(term, a) count += term_varies(term) && (!term->rest || term->rest->variable != term->variable);
  return count;
}

bool poly_has_variable(Poly a, const Symbol *variable) {
  FOR_TERMS(term, a)
    if (term->variable == variable) return true;
  return false;
}

bool poly_shares_variable(Poly a, Poly b) {
  FOR_TERMS(term, a)
    if (term_varies(term) && poly_has_variable(b, term->variable)) return true;
  return false;
}

Range poly_limits(Poly a) {
  Range sum = RANGE_ZERO;
  FOR_TERMS(term, a) {
    Range product = range_apply(RANGE_MULTIPLY, range_of(term->coefficient),
                                term->variable ? term->variable->limits : range_of(1));
    for (const Product *factor = term->scale; factor; factor = factor->rest)
      product = range_apply(RANGE_MULTIPLY, product, factor->symbol->limits);
    sum = range_apply(RANGE_ADD, sum, product);
  }
  return sum;
}
