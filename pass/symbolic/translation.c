#include "translation.h"

#include "normalize/pointers.h"
#include "normalize/roots.h"
#include "recurrences.h"

#include <string.h>

enum { DEPTH_LIMIT = 400, WARP_SIZE = 32, ADDRESS_BITS = 57 };

unsigned bits_of(Value value) { return is_integer(value) ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 64; }
Poly signed_poly_of(Analysis *analysis, Value value) {
  return as_signed(analysis, poly_of(analysis, value), bits_of(value));
}
Poly unsigned_poly_of(Analysis *analysis, Value value) {
  return as_unsigned(analysis, poly_of(analysis, value), bits_of(value));
}

static Range limits_of_type(Value value) {
  unsigned bits = bits_of(value);
  const char *callee = callee_name(value);
  if (bits == 1) return unsigned_limits(1);
  if (starts_with(callee, "llvm.ctpop.") && bits >= 8) return (Range){0, bits};
  return bits < 64 ? signed_limits(bits) : RANGE_ALL;
}

Poly opaque_poly(Analysis *analysis, Value value) {
  bool is_object = LLVMIsAAllocaInst(value) || LLVMIsAGlobalVariable(value);
  return poly_new_symbol(
      &analysis->algebra,
      (Symbol){.kind = SYMBOL_OPAQUE,
               .value = value,
               .limits = is_object ? (Range){1 << 20, INT64_C(1) << ADDRESS_BITS} : limits_of_type(value)});
}

// One symbol for every instruction that reads the same register or argument.
static Poly shared_leaf(Analysis *analysis, const void *identity, Node node, bool is_uniform) {
  MemoKey key = KEY(SYMBOL_LEAF, identity, node);
  if (!memo_has(&analysis->symbols, key)) memo_set(&analysis->symbols, key, leaf(analysis, node, is_uniform));
  return memo_get(&analysis->symbols, key);
}

static Poly index_below(Analysis *analysis, Value call, Node count) {
  Node last = apply(analysis, RANGE_SUBTRACT, count, constant(analysis, range_of(1)));
  return shared_leaf(analysis, callee_of(call),
                     apply(analysis, RANGE_HULL, constant(analysis, RANGE_ZERO), last), false);
}

static Poly lane(Analysis *analysis) {
  return shared_leaf(analysis, NULL, constant(analysis, (Range){0, WARP_SIZE - 1}), false);
}

static Poly special_register(Analysis *analysis, Value call, const char *name) {
  Node axis = name[strlen(name) - 1] - 'x';
  if (!strcmp(name, "warpsize")) return number(analysis, WARP_SIZE);
  if (!strcmp(name, "laneid")) return lane(analysis);
  if (axis > 2) return opaque_poly(analysis, call);
  if (starts_with(name, "tid.")) return index_below(analysis, call, PLAN_BLOCK + axis);
  if (starts_with(name, "ctaid.")) return index_below(analysis, call, PLAN_GRID + axis);
  if (starts_with(name, "ntid.")) return shared_leaf(analysis, NULL, PLAN_BLOCK + axis, true);
  if (starts_with(name, "nctaid.")) return shared_leaf(analysis, NULL, PLAN_GRID + axis, true);
  return opaque_poly(analysis, call);
}

static Poly signed_operation(Analysis *analysis, RangeOp op, Value value) {
  return operation(analysis, op, signed_poly_of(analysis, operand(value, 0)),
                   signed_poly_of(analysis, operand(value, 1)),
                   bits_of(operand(value, 0)) < 64 ? signed_limits(bits_of(operand(value, 0))) : RANGE_ALL);
}

static Range unsigned_operand_limits(Value value) {
  return bits_of(value) < 63 ? unsigned_limits(bits_of(value)) : RANGE_NATURAL;
}

static Poly unsigned_operation(Analysis *analysis, RangeOp op, Value value) {
  return operation(analysis, op, unsigned_poly_of(analysis, operand(value, 0)),
                   unsigned_poly_of(analysis, operand(value, 1)), unsigned_operand_limits(operand(value, 0)));
}

// The low 24 bits of each operand are multiplied, which is all of it unless it is too large.
static Poly short_product(Analysis *analysis, Value call, Range limits) {
  Poly a = poly_of(analysis, operand(call, 0));
  Poly b = poly_of(analysis, operand(call, 1));
  return product(analysis, sum(analysis, a, wrap(analysis, a, limits)),
                 sum(analysis, b, wrap(analysis, b, limits)));
}

// A shift by the width or more gives poison, so it proves nothing.
static Poly power_of_two(Analysis *analysis, Value exponent, unsigned bits) {
  Poly distance = poly_of(analysis, exponent);
  distance = sum(analysis, distance, wrap(analysis, distance, (Range){0, bits - 1}));
  return operation(analysis, RANGE_SHIFT, number(analysis, 1), distance, RANGE_ALL);
}

// The inline PTX with which CUB and libcu++ make indices.
static Poly translate_assembly(Analysis *analysis, Value call) {
  if (!strcmp(assembly_of(call), "mov.u32 $0, %laneid;")) return lane(analysis);
  Poly value = opaque_poly(analysis, call);
  if (strcmp(assembly_of(call), "bfe.u32 $0, $1, $2, $3;") != 0 || LLVMGetNumArgOperands(call) != 3)
    return value;
  Poly mask = sum(analysis, power_of_two(analysis, operand(call, 2), bits_of(call)), number(analysis, -1));
  return operation(analysis, RANGE_AND, value, mask, RANGE_ALL);
}

static Poly translate_call(Analysis *analysis, Value call) {
  static const char registers[] = "llvm.nvvm.read.ptx.sreg.";
  const char *name = callee_name(call);
  if (starts_with(name, registers)) return special_register(analysis, call, name + strlen(registers));
  if (assembly_of(call)) return translate_assembly(analysis, call);
  if (starts_with(name, "llvm.smin.")) return signed_operation(analysis, RANGE_MIN, call);
  if (starts_with(name, "llvm.smax.")) return signed_operation(analysis, RANGE_MAX, call);
  if (starts_with(name, "llvm.umin.")) return unsigned_operation(analysis, RANGE_MIN, call);
  if (starts_with(name, "llvm.umax.")) return unsigned_operation(analysis, RANGE_MAX, call);
  if (starts_with(name, "llvm.expect.")) return poly_of(analysis, operand(call, 0));
  if (!strcmp(name, "llvm.nvvm.mul24.i")) return short_product(analysis, call, signed_limits(24));
  if (!strcmp(name, "llvm.nvvm.mul24.ui")) return short_product(analysis, call, unsigned_limits(24));
  return opaque_poly(analysis, call);
}

static Poly shift_factor(Analysis *analysis, Value shift) {
  return power_of_two(analysis, operand(shift, 1), bits_of(shift));
}

// Dynamic shared memory starts at a multiple of its alignment, so the launch decides the low bits of an
// address in it.
static Poly remainder_by_power(Analysis *analysis, Poly value, int64_t divisor) {
  Poly rest = value;
  FOR_TERMS(term, divisor <= DYNAMIC_SHARED_ALIGNMENT ? value : NULL) {
    Value root = term->variable && term->variable->kind == SYMBOL_OPAQUE ? term->variable->value : NULL;
    if (!root || !is_dynamic_shared(root)) continue;
    align_variable(root, DYNAMIC_SHARED_ALIGNMENT);
    rest = difference(analysis, rest, poly_of_term(&analysis->algebra, term));
  }
  return operation(analysis, RANGE_MODULO, rest, number(analysis, divisor), RANGE_ALL);
}

static Poly translate_and(Analysis *analysis, Value value) {
  int64_t mask = 0;
  for (int side = 0; side < 2; ++side) {
    if (!poly_is_constant(poly_of(analysis, operand(value, side)), &mask) || mask == INT64_MAX ||
        mask == INT64_MIN)
      continue;
    Poly other = poly_of(analysis, operand(value, 1 - side));
    if (is_power_of_two(mask + 1)) return remainder_by_power(analysis, other, mask + 1);
    if (is_power_of_two(-mask))
      return product(analysis, operation(analysis, RANGE_FLOOR, other, number(analysis, -mask), RANGE_ALL),
                     number(analysis, -mask));
  }
  return signed_operation(analysis, RANGE_AND, value);
}

static Poly select_symbol(Analysis *analysis, Value condition, Poly then, Poly otherwise) {
  Symbol symbol = {.kind = SYMBOL_SELECT,
                   .value = condition,
                   .operands = {then, otherwise},
                   .limits = range_apply(RANGE_HULL, poly_limits(then), poly_limits(otherwise))};
  if (then == otherwise) return then;
  if (LLVMIsAICmpInst(condition)) {
    symbol.operands[2] = poly_of(analysis, operand(condition, 0));
    symbol.operands[3] = poly_of(analysis, operand(condition, 1));
  } else {
    symbol.operands[2] = poly_of(analysis, condition);
  }
  symbol.is_uniform = true;
  for (int i = 0; i < SYMBOL_OPERANDS; ++i) symbol.is_uniform &= poly_is_uniform(symbol.operands[i]);
  return poly_new_symbol(&analysis->algebra, symbol);
}

// `a < b ? a : b` and its like.
static bool read_extreme(Analysis *analysis, Value select, Poly *extreme) {
  Value test = operand(select, 0);
  if (!LLVMIsAICmpInst(test) || !is_integer(select) || LLVMGetICmpPredicate(test) < LLVMIntUGT) return false;
  bool is_in_order = operand(select, 1) == operand(test, 0) && operand(select, 2) == operand(test, 1);
  if (!is_in_order && (operand(select, 1) != operand(test, 1) || operand(select, 2) != operand(test, 0)))
    return false;
  RangeOp op = compares_less(test) == is_in_order ? RANGE_MIN : RANGE_MAX;
  *extreme = (compares_signed(test) ? signed_operation : unsigned_operation)(analysis, op, test);
  return true;
}

static Poly translate_select(Analysis *analysis, Value select) {
  Poly extreme = NULL;
  if (read_extreme(analysis, select, &extreme)) return extreme;
  Value root = is_pointer(select) ? single_root(analysis->roots, select) : NULL;
  Poly start = root ? poly_of(analysis, root) : NULL;
  return sum(analysis, start,
             select_symbol(analysis, operand(select, 0),
                           difference(analysis, poly_of(analysis, operand(select, 1)), start),
                           difference(analysis, poly_of(analysis, operand(select, 2)), start)));
}

Poly displacement_of(Analysis *analysis, Value gep) {
  GepTerm *terms = gep_terms(analysis->unit->layout, gep);
  Poly total = NULL;
  FOR_EACH(term, terms) {
    Poly step = number(analysis, term->constant);
    if (term->index) {
      Poly index =
          bits_of(term->index) < 64 ? signed_poly_of(analysis, term->index) : poly_of(analysis, term->index);
      step = poly_times(&analysis->algebra, index, term->stride);
    }
    total = sum(analysis, total, step);
  }
  arrfree(terms);
  return total;
}

static Poly translate_arithmetic(Analysis *analysis, Value value) {
  Value first = operand(value, 0);
  switch (opcode_of(value)) {
  case LLVMAdd: return sum(analysis, poly_of(analysis, first), poly_of(analysis, operand(value, 1)));
  case LLVMSub: return difference(analysis, poly_of(analysis, first), poly_of(analysis, operand(value, 1)));
  case LLVMMul: return product(analysis, poly_of(analysis, first), poly_of(analysis, operand(value, 1)));
  case LLVMShl: return product(analysis, poly_of(analysis, first), shift_factor(analysis, value));
  case LLVMAShr:
    return operation(analysis, RANGE_FLOOR, signed_poly_of(analysis, first), shift_factor(analysis, value),
                     RANGE_ALL);
  case LLVMLShr: {
    Poly factor = shift_factor(analysis, value);
    return operation(analysis, RANGE_FLOOR, unsigned_poly_of(analysis, first), factor,
                     unsigned_operand_limits(value));
  }
  case LLVMSDiv: return signed_operation(analysis, RANGE_DIVIDE, value);
  case LLVMSRem: return signed_operation(analysis, RANGE_REMAINDER, value);
  case LLVMUDiv: return unsigned_operation(analysis, RANGE_FLOOR, value);
  case LLVMURem: return unsigned_operation(analysis, RANGE_MODULO, value);
  case LLVMAnd:
    return bits_of(value) == 1 ? unsigned_operation(analysis, RANGE_AND, value)
                               : translate_and(analysis, value);
  case LLVMOr: return unsigned_operation(analysis, RANGE_OR, value);
  case LLVMXor:
    if (poly_of(analysis, operand(value, 1)) == number(analysis, -1))
      return difference(analysis, number(analysis, -1), poly_of(analysis, first));
    return unsigned_operation(analysis, RANGE_XOR, value);
  default: return opaque_poly(analysis, value);
  }
}

// A pointer's polynomial is its generic address, so the number in a shared pointer is another value.
static bool is_generic_address(Value pointer) { return address_space(pointer) <= ADDRESS_SPACE_GLOBAL; }

static Poly translate(Analysis *analysis, Value value) {
  int64_t literal = 0;
  PlanArgument argument;
  if ((!is_integer(value) && !is_pointer(value)) || bits_of(value) > 64) return opaque_poly(analysis, value);
  if (constant_value(value, &literal)) return number(analysis, bits_of(value) == 1 ? -literal : literal);
  if (LLVMIsAConstantPointerNull(value) && is_generic_address(value)) return NULL;
  if (find_argument(analysis->roots, value, &argument)) {
    Range stored = argument.size < sizeof(int64_t) ? signed_limits(8 * argument.size) : RANGE_ALL;
    Poly poly = shared_leaf(analysis, NULL, node_argument(&analysis->program, argument, stored), true);
    return bits_of(value) == 1 ? as_unsigned(analysis, poly, 1) : poly;
  }
  if (opcode_of(value) == LLVMGetElementPtr)
    return sum(analysis, poly_of(analysis, operand(value, 0)), displacement_of(analysis, value));
  if (is_pointer(value) && derived_from(value)) return poly_of(analysis, derived_from(value));
  switch (opcode_of(value)) {
  case LLVMTrunc:
  case LLVMFreeze: return poly_of(analysis, operand(value, 0));
  case LLVMPtrToInt:
    return is_generic_address(operand(value, 0)) ? poly_of(analysis, operand(value, 0))
                                                 : opaque_poly(analysis, value);
  case LLVMIntToPtr:
    return is_generic_address(value) && bits_of(operand(value, 0)) == 64
               ? poly_of(analysis, operand(value, 0))
               : opaque_poly(analysis, value);
  case LLVMSExt: return signed_poly_of(analysis, operand(value, 0));
  case LLVMZExt: return unsigned_poly_of(analysis, operand(value, 0));
  case LLVMICmp: return select_symbol(analysis, value, number(analysis, 1), NULL);
  case LLVMSelect: return translate_select(analysis, value);
  case LLVMPHI: return translate_phi(analysis, value);
  case LLVMCall: return translate_call(analysis, value);
  default: return is_binary(value) ? translate_arithmetic(analysis, value) : opaque_poly(analysis, value);
  }
}

Poly poly_of(Analysis *analysis, Value value) {
  if (memo_has(&analysis->values, KEY(value))) return memo_get(&analysis->values, KEY(value));
  // A value that depends on itself becomes opaque, and stays so when the outer translation ends.
  bool is_first_visit = memo_add(&analysis->values, KEY(value, true));
  ++analysis->depth;
  Poly poly = is_first_visit && analysis->depth < DEPTH_LIMIT ? translate(analysis, value)
                                                              : opaque_poly(analysis, value);
  --analysis->depth;
  if (!memo_has(&analysis->values, KEY(value))) memo_set(&analysis->values, KEY(value), poly);
  return memo_get(&analysis->values, KEY(value));
}
