#include "affine.h"

#include "ir/build.h"
#include "normalize/pointers.h"
#include "symbolic/translation.h"

#include <stdio.h>

// With indices and strides below these powers of two, the terms of an address cannot wrap around.
enum { DEPTH_LIMIT = 64, INDEX_BITS = 38, STRIDE_BITS = 20 };

// Any other pointer would be a new root.
static bool is_repeatable(Invariance *invariance, Value value) {
  return is_pure(invariance, value) &&
         (!is_pointer(value) || derived_from(value) || LLVMIsASelectInst(value) ||
          root_kind(invariance->roots, value) == ROOT_ARGUMENT);
}

Affine affine_create(Roots *roots) {
  return (Affine){.invariance = {.roots = roots, .is_repeatable = is_repeatable}};
}

void affine_destroy(Affine *affine) {
  invariance_destroy(&affine->invariance);
  hmfree(affine->answers);
  hmfree(affine->copies);
}

static bool has_short_strides(const Unit *unit, Value gep) {
  GepTerm *terms = gep_terms(unit->layout, gep);
  bool are_short = true;
  FOR_EACH(term, terms) are_short &= term->stride < 1 << STRIDE_BITS;
  arrfree(terms);
  return are_short;
}

static bool keeps_affine(const Unit *unit, Value value, unsigned varying_operands) {
  int64_t distance = 0;
  if (bits_of(value) > 64) return false;
  switch (opcode_of(value)) {
  case LLVMAdd:
  case LLVMSub:
  case LLVMSExt:
  case LLVMZExt:
  case LLVMTrunc: return is_integer(value);
  case LLVMMul: return is_integer(value) && varying_operands == 1;
  case LLVMShl:
    return constant_value(operand(value, 1), &distance) && distance >= 0 && distance < bits_of(value) - 1;
  case LLVMGetElementPtr: return has_short_strides(unit, value);
  default: return derived_from(value);
  }
}

static bool is_affine_within(Affine *affine, Value value, unsigned depth) {
  if (value == affine->counter || is_invariant(&affine->invariance, value)) return true;
  if (!memo_has(&affine->answers, KEY(value))) {
    bool answer = depth < DEPTH_LIMIT && !LLVMIsAPHINode(value) && is_repeatable(&affine->invariance, value);
    unsigned varying = 0;
    for (int i = 0; answer && i < LLVMGetNumOperands(value); ++i) {
      answer = is_affine_within(affine, operand(value, i), depth + 1);
      varying += !is_invariant(&affine->invariance, operand(value, i));
    }
    memo_set_number(&affine->answers, KEY(value),
                    answer && keeps_affine(affine->invariance.roots->unit, value, varying));
  }
  return memo_number(&affine->answers, KEY(value));
}

bool is_affine(Affine *affine, Value value) { return is_affine_within(affine, value, 0); }

Value build_exactly(Unit *unit, const char *operation, Value a, Value b, Value *is_exact) {
  char name[64];
  (void)snprintf(name, sizeof name, "llvm.%s.with.overflow.i%u", operation, bits_of(a));
  Type pair = LLVMStructTypeInContext(unit->context, (Type[]){LLVMTypeOf(a), unit->i1}, 2, false);
  Value result = CALL(unit, pair, name, a, b);
  *is_exact = both(unit, *is_exact, is_zero(unit, LLVMBuildExtractValue(unit->builder, result, 1, "")));
  return LLVMBuildExtractValue(unit->builder, result, 0, "");
}

Value narrow_exactly(Unit *unit, Value value, Type type, Value *is_exact) {
  Value narrow = LLVMBuildTrunc(unit->builder, value, type, "");
  Value again = LLVMBuildSExt(unit->builder, narrow, LLVMTypeOf(value), "");
  *is_exact = both(unit, *is_exact, LLVMBuildICmp(unit->builder, LLVMIntEQ, again, value, ""));
  return narrow;
}

// `copy` has its operands already. Returns it, or a replacement.
static Value make_exact(Affine *affine, Value original, Value copy, Value *is_exact) {
  Unit *unit = affine->invariance.roots->unit;
  Value first = operand(copy, 0);
  switch (opcode_of(copy)) {
  case LLVMAdd: return build_exactly(unit, "sadd", first, operand(copy, 1), is_exact);
  case LLVMSub: return build_exactly(unit, "ssub", first, operand(copy, 1), is_exact);
  case LLVMMul: return build_exactly(unit, "smul", first, operand(copy, 1), is_exact);
  case LLVMShl:
    return build_exactly(
        unit, "smul", first,
        LLVMBuildShl(unit->builder, LLVMConstInt(LLVMTypeOf(copy), 1, false), operand(copy, 1), ""),
        is_exact);
  case LLVMTrunc: return narrow_exactly(unit, first, LLVMTypeOf(copy), is_exact);
  case LLVMZExt: *is_exact = both(unit, *is_exact, is_natural(unit, first)); return copy;
  case LLVMGetElementPtr:
    for (int i = 1; i < LLVMGetNumOperands(copy); ++i)
      if (!is_invariant(&affine->invariance, operand(original, i)) && bits_of(operand(copy, i)) > INDEX_BITS)
        narrow_exactly(unit, operand(copy, i), LLVMIntTypeInContext(unit->context, INDEX_BITS), is_exact);
    return copy;
  default: return copy;
  }
}

Value build_at_count(Affine *affine, Value value, Value count, Value *is_exact) {
  if (is_invariant(&affine->invariance, value)) return rematerialize(&affine->invariance, value);
  if (value == affine->counter) return count;
  if (!memo_has(&affine->copies, KEY(value, count))) {
    Value copy = LLVMInstructionClone(value);
    shim_drop_poison_flags(copy);
    for (int i = 0; i < LLVMGetNumOperands(value); ++i)
      LLVMSetOperand(copy, i, build_at_count(affine, operand(value, i), count, is_exact));
    LLVMInsertIntoBuilder(affine->invariance.roots->unit->builder, copy);
    memo_set(&affine->copies, KEY(value, count), make_exact(affine, value, copy, is_exact));
  }
  return memo_get(&affine->copies, KEY(value, count));
}
