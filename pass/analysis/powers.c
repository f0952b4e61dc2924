#include "powers.h"

#include "atoms.h"
#include "bounding.h"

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
  const Atom *atom = poly_atom(plain);
  bool shifts = atom && atom->kind == ATOM_OPERATION && atom->op == RANGE_SHIFT;
  bool scales = atom && (atom->kind == ATOM_SHRINKING || atom->kind == ATOM_GROWING || is_quotient(atom));
  if (!shifts && !(scales && is_constant_power(atom->operands[1]))) return constant(analysis, RANGE_ALL);
  return apply(analysis, RANGE_ADD, require_power_of_two(analysis, atom->operands[0]),
               require(analysis, bound(analysis, difference(analysis, value, plain), NULL), RANGE_ZERO));
}
