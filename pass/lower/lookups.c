#include "lookups.h"

#include "scope.h"

#include <string.h>

#define LOOKUP_FUNCTION "__gpubounds_guess"

enum { ARGUMENT_ADDRESS = 0, ARGUMENT_TABLE = 4, ARGUMENT_LAST, ARGUMENT_EXPECTATION };

Value build_lookup(Form *form, Value address, Value last, Expectation expectation) {
  Unit *unit = form->unit;
  form->looks_up = true;
  return CALL(unit, LLVMGetAllocatedType(last), LOOKUP_FUNCTION, address, scope_of(form), inquiry_of(form),
              LLVMConstInt(unit->i1, form->may_free, false), form->table, last, int32(unit, expectation));
}

bool is_lookup(Value instruction) { return !strcmp(callee_name(instruction), LOOKUP_FUNCTION); }
Expectation expectation_of(Value lookup) {
  return LLVMConstIntGetZExtValue(operand(lookup, ARGUMENT_EXPECTATION));
}

Value build_guess(Unit *unit, Value base, Value size) {
  Value guess = LLVMConstNull(LLVMVectorType(unit->i64, 2));
  guess = LLVMBuildInsertElement(unit->builder, guess, base, int32(unit, 0), "");
  return LLVMBuildInsertElement(unit->builder, guess, size, int32(unit, 1), "");
}

BoundsValues bounds_from_guess(Unit *unit, Value guess, Value address) {
  return (BoundsValues){LLVMBuildExtractElement(unit->builder, guess, int32(unit, 0), ""),
                        LLVMBuildExtractElement(unit->builder, guess, int32(unit, 1), ""), address};
}

Value build_quick_guess(Form *form, Value lookup, Expectation expectation, Value *hits) {
  Unit *unit = form->unit;
  Value address = operand(lookup, ARGUMENT_ADDRESS);
  Value guess = expectation == EXPECTS_START ? CALL(unit, LLVMTypeOf(lookup), "__gpubounds_shortcut", address,
                                                    operand(lookup, ARGUMENT_TABLE))
                                             : load(unit, LLVMTypeOf(lookup), operand(lookup, ARGUMENT_LAST));
  BoundsValues bounds = bounds_from_guess(unit, guess, address);
  if (expectation != EXPECTS_START) {
    *hits = either(unit, below(unit, minus(unit, address, bounds.base), bounds.size), is_zero(unit, address));
    return guess;
  }
  // With the address as the base, the optimiser can fold it out of each offset.
  *hits = LLVMBuildICmp(unit->builder, LLVMIntEQ, address, bounds.base, "");
  return build_guess(unit, address, choose(unit, *hits, bounds.size, word(unit, 0)));
}

void build_reminder(Form *form, Value lookup, Value address) {
  build_lookup(form, address, operand(lookup, ARGUMENT_LAST), EXPECTS_LAST);
}
