// Short forms of LLVM's builder, so that emitted code reads as a formula.
#pragma once

#include "unit.h"

static inline Value word(const Unit *unit, uint64_t value) { return LLVMConstInt(unit->i64, value, false); }
static inline Value int32(const Unit *unit, uint32_t value) { return LLVMConstInt(unit->i32, value, false); }
static inline Value plus(Unit *unit, Value a, Value b) { return LLVMBuildAdd(unit->builder, a, b, ""); }
static inline Value minus(Unit *unit, Value a, Value b) { return LLVMBuildSub(unit->builder, a, b, ""); }
static inline Value both(Unit *unit, Value a, Value b) { return LLVMBuildAnd(unit->builder, a, b, ""); }
static inline Value either(Unit *unit, Value a, Value b) { return LLVMBuildOr(unit->builder, a, b, ""); }
static inline Value below(Unit *unit, Value a, Value b) {
  return LLVMBuildICmp(unit->builder, LLVMIntULT, a, b, "");
}
static inline Value is_natural(Unit *unit, Value a) {
  return LLVMBuildICmp(unit->builder, LLVMIntSGE, a, LLVMConstNull(LLVMTypeOf(a)), "");
}
static inline Value is_zero(Unit *unit, Value a) { return LLVMBuildIsNull(unit->builder, a, ""); }
static inline Value is_nonzero(Unit *unit, Value a) { return LLVMBuildIsNotNull(unit->builder, a, ""); }
static inline Value load(Unit *unit, Type type, Value from) {
  return LLVMBuildLoad2(unit->builder, type, from, "");
}
static inline Value store(Unit *unit, Value value, Value to) {
  return LLVMBuildStore(unit->builder, value, to);
}
static inline Value choose(Unit *unit, Value condition, Value a, Value b) {
  return LLVMBuildSelect(unit->builder, condition, a, b, "");
}

// These also take over the position's source location.
void build_before(Unit *unit, Value instruction);
void build_after(Unit *unit, Value instruction_or_parameter);
// After the entry block's allocas.
void build_at_entry(Unit *unit, Value function);

Value build_variable(Value function, Type type);
Value build_local(Unit *unit, Value variable);
Value build_byte_offset(Unit *unit, Value pointer, uint64_t offset);
Value build_generic(Unit *unit, Value pointer);
Value build_address(Unit *unit, Value pointer);
Value build_phi(Unit *unit, Value first, BasicBlock first_from, Value second, BasicBlock second_from);

// Calls a function by name, declaring it from the arguments' types if the module lacks it.
Value build_call(Unit *unit, Type result, const char *name, Value *arguments, unsigned count);
#define CALL(unit, result, name, ...)                                                                        \
  build_call(unit, result, name, (Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))

unsigned metadata_kind(const Unit *unit, const char *name);

// Says that a branch nearly always takes its first side.
void mark_likely(Unit *unit, Value branch);
bool is_marked_likely(Unit *unit, Value instruction);

// `from` ends in a choice between `usual` and `rare`, which both go on to `join`.
typedef struct {
  BasicBlock from, usual, rare, join;
} Fork;

// Forks before `position`, to the rare side unless `condition` holds. Leaves the builder on the rare side.
Fork build_fork(Unit *unit, Value position, Value condition);
// The same for a choice of the program's own, where neither side is known to be rare.
Fork build_even_fork(Unit *unit, Value position, Value condition);

// Builds at the end of `block`, before its branch.
void build_in(Unit *unit, BasicBlock block);

// What a dropped read gives.
// The optimiser must not know the value. It would take `x / 0` for a path that cannot happen, and delete the
// check that leads there. No two are alike to it, so that their difference is unknown too. ptxas folds them.
Value build_hidden_zero(Unit *unit, Type type);
