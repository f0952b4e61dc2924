#include "slices.h"

#include "ir/build.h"
#include "normalize/markers.h"
#include "normalize/pointers.h"
#include "normalize/roots.h"
#include "symbolic/translation.h"

#include <stdio.h>

// With indices and strides below these powers of two, the terms of an address cannot wrap around.
enum { DEPTH_LIMIT = 64, INDEX_BITS = 38, STRIDE_BITS = 20 };

static bool is_repeatable(Analysis *analysis, Value value) {
  PlanArgument argument;
  if (find_argument(analysis->roots, value, &argument) || derived_from(value)) return true;
  return !LLVMIsALoadInst(value) && (!is_pointer(value) || LLVMIsASelectInst(value)) &&
         shim_is_speculatable(value);
}

static bool has_short_strides(const Analysis *analysis, Value gep) {
  GepTerm *terms = gep_terms(analysis->unit->layout, gep);
  bool are_short = true;
  FOR_EACH(term, terms) are_short &= term->stride < 1 << STRIDE_BITS;
  arrfree(terms);
  return are_short;
}

static bool keeps_straight(const Analysis *analysis, Value value, unsigned straight_operands) {
  int64_t distance = 0;
  if (bits_of(value) > 64) return false;
  switch (opcode_of(value)) {
  case LLVMAdd:
  case LLVMSub:
  case LLVMSExt:
  case LLVMZExt:
  case LLVMTrunc: return is_integer(value);
  case LLVMMul: return is_integer(value) && straight_operands == 1;
  case LLVMShl:
    return constant_value(operand(value, 1), &distance) && distance >= 0 && distance < bits_of(value) - 1;
  case LLVMGetElementPtr: return has_short_strides(analysis, value);
  default: return derived_from(value);
  }
}

static Course course_within(Slicer *slicer, Value value, unsigned depth) {
  if (value == slicer->counter) return COURSE_STRAIGHT;
  if (!memo_has(&slicer->inside, KEY(value))) return COURSE_FIXED;
  if (memo_has(&slicer->courses, KEY(value))) return memo_number(&slicer->courses, KEY(value));
  bool is_known = depth < DEPTH_LIMIT && !LLVMIsAPHINode(value) && is_repeatable(slicer->analysis, value);
  unsigned straight = 0;
  for (int i = 0; is_known && i < LLVMGetNumOperands(value); ++i) {
    Course own = course_within(slicer, operand(value, i), depth + 1);
    is_known = own != COURSE_UNKNOWN;
    straight += own == COURSE_STRAIGHT;
  }
  Course course = COURSE_UNKNOWN;
  if (is_known && (!straight || keeps_straight(slicer->analysis, value, straight)))
    course = straight ? COURSE_STRAIGHT : COURSE_FIXED;
  memo_set_number(&slicer->courses, KEY(value), course);
  return course;
}

Course course_of(Slicer *slicer, Value value) { return course_within(slicer, value, 0); }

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
static Value build_straight(Slicer *slicer, Value original, Value copy, Value *is_exact) {
  Unit *unit = slicer->analysis->unit;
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
      if (course_of(slicer, operand(original, i)) == COURSE_STRAIGHT &&
          bits_of(operand(copy, i)) > INDEX_BITS)
        narrow_exactly(unit, operand(copy, i), LLVMIntTypeInContext(unit->context, INDEX_BITS), is_exact);
    return copy;
  default: return copy;
  }
}

Value repeat_value(Slicer *slicer, Value value, Value count, Value *is_exact) {
  if (value && value == slicer->counter) return count;
  if (!memo_has(&slicer->inside, KEY(value))) return value;
  bool is_straight = course_of(slicer, value) == COURSE_STRAIGHT;
  MemoKey key = KEY(value, is_straight ? count : NULL);
  if (!memo_has(&slicer->copies, key)) {
    Value copy = LLVMInstructionClone(value);
    shim_drop_poison_flags(copy);
    for (int i = 0; i < LLVMGetNumOperands(value); ++i)
      LLVMSetOperand(copy, i, repeat_value(slicer, operand(value, i), count, is_exact));
    LLVMInsertIntoBuilder(slicer->analysis->unit->builder, copy);
    memo_set(&slicer->copies, key, is_straight ? build_straight(slicer, value, copy, is_exact) : copy);
  }
  return memo_get(&slicer->copies, key);
}

void slicer_destroy(Slicer *slicer) {
  hmfree(slicer->inside);
  hmfree(slicer->courses);
  hmfree(slicer->copies);
}
