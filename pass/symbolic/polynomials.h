// Polynomials over the mathematical integers, in a canonical form, as in LLVM's scalar evolution. Each is
// affine in the symbols that vary between threads or iterations, with coefficients made of the symbols that
// are uniform over a launch. They are hash-consed, so equal ones are the same pointer. The arithmetic is
// exact, or else gives a new symbol that can be any integer.
#pragma once

#include "ir/ir.h"
#include "range_program.h"

typedef const struct Term *Poly; // Null is zero.

typedef enum {
  SYMBOL_LEAF,      // A launch value or a thread's index, in the range of `node`.
  SYMBOL_OPAQUE,    // A value of which only `limits` are known, less operands[0].
  SYMBOL_WRAP,      // Zero if operands[0] lies in `operand_limits`; else what wrapping adds to it.
  SYMBOL_OPERATION, // `op` on operands[0] and [1], which lie in `operand_limits`.
  SYMBOL_SELECT,    // operands[0] if the condition `value` holds, else operands[1].
  SYMBOL_PHI,       // The phi `value`, which is in no loop's header, less operands[0].
  SYMBOL_COUNTER,   // The canonical induction variable: the number of finished iterations of `loop`.

  // These start at operands[0], and apply operands[1] in each iteration of `loop`. They are only bounded if
  // they stay in `operand_limits`.
  SYMBOL_ADD_RECURRENCE, // Its step is not uniform; else it would be a polynomial in the counter.
  SYMBOL_MUL_RECURRENCE,
  SYMBOL_DIV_RECURRENCE,
} SymbolKind;

enum { SYMBOL_OPERANDS = 4 }; // A select also lists what its condition depends on.

typedef struct {
  SymbolKind kind;
  unsigned id;
  bool is_uniform;   // The same in all threads and iterations of a launch.
  bool fills_limits; // It is opaque, but a correct program is likely to reach both of its limits.
  Range limits, operand_limits;
  RangeOp op;
  Node node;
  Poly operands[SYMBOL_OPERANDS];
  Value value;
  const Loop *loop;
} Symbol;

// A product of uniform symbols. Null is one.
typedef struct Product {
  const Symbol *symbol;
  const struct Product *rest;
  unsigned id, degree;
} Product;

typedef struct Term {
  int64_t coefficient;
  const Product *scale;
  const Symbol *variable; // Null in a uniform term.
  Poly rest;
  unsigned length;
} Term;

#define FOR_TERMS(term, poly) for (Poly term = (poly); term; (term) = (term)->rest)

// Owns the polynomials. A zeroed one is empty.
typedef struct {
  Memo terms, products;
  void **allocations;
} Algebra;

void *algebra_keep(Algebra *algebra, const void *bytes, size_t size);
void algebra_destroy(Algebra *algebra);

Poly poly_constant(Algebra *algebra, int64_t value);
Poly poly_new_symbol(Algebra *algebra, Symbol symbol);
Poly poly_of_symbol(Algebra *algebra, const Symbol *symbol);
Poly poly_of_term(Algebra *algebra, Poly term);
// The first term of `term` plus `rest`, all of whose terms come later in the order.
Poly poly_prepend(Algebra *algebra, Poly term, Poly rest);

// A result that is too long, or whose coefficients overflow, becomes a new symbol that can be any integer.
Poly poly_add(Algebra *algebra, Poly a, Poly b);
Poly poly_subtract(Algebra *algebra, Poly a, Poly b);
Poly poly_times(Algebra *algebra, Poly a, int64_t factor);
// One of the two must be uniform.
Poly poly_multiply(Algebra *algebra, Poly a, Poly b);

// Whether the term depends on a varying symbol other than a wrap.
static inline bool term_varies(Poly term) { return term->variable && term->variable->kind != SYMBOL_WRAP; }
// The sum of those terms, and of the others.
Poly poly_varying_part(Algebra *algebra, Poly a);
Poly poly_fixed_part(Algebra *algebra, Poly a);
// What `variable` is multiplied by.
Poly poly_coefficient(Algebra *algebra, Poly a, const Symbol *variable);
// Divides by the coefficient and scale of `term`, leaving out the terms that they do not divide.
Poly poly_divide(Algebra *algebra, Poly a, Poly term);
// The greatest uniform term that divides all terms, with the sign of the first.
Poly poly_content(Algebra *algebra, Poly a);

bool poly_is_constant(Poly a, int64_t *value);
bool poly_is_uniform(Poly a);
// The symbol that `a` consists of, or null.
const Symbol *poly_symbol(Poly a);
unsigned poly_variable_count(Poly a);
bool poly_has_variable(Poly a, const Symbol *variable);
bool poly_shares_variable(Poly a, Poly b);
Range poly_limits(Poly a);
