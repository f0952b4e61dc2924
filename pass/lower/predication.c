#include "predication.h"

#include "common/channel.h"
#include "normalize/markers.h"

static bool carries_pointer(Value user) {
  return LLVMIsAGetElementPtrInst(user) || LLVMIsACastInst(user) || opcode_of(user) == LLVMAnd;
}

// Address arithmetic on a marker has only constants beside it, so it can all move up to `position`.
static void collect_accesses(Value pointer, Value position, Value **accesses) {
  Value *users = users_of(pointer);
  FOR_EACH(user, users) {
    if (!carries_pointer(*user)) {
      arrput(*accesses, *user);
      continue;
    }
    shim_move_before(*user, position);
    collect_accesses(*user, position, accesses);
  }
  arrfree(users);
}

// Several instructions share a marker only as the pieces of one copy, so they may be brought together:
// its loads at the first of them, its stores at the last.
static Value meeting_point(Value *accesses) {
  Value point = accesses[0];
  FOR_EACH(access, accesses)
    if (*access != point && block_of(*access) == block_of(point) &&
        shim_comes_before(*access, point) == (LLVMIsALoadInst(point) != NULL))
      point = *access;
  return point;
}

static void give_zero(Unit *unit, Fork fork, Value access, Value marker) {
  if (LLVMIsAMemIntrinsic(access) && !LLVMIsAMemSetInst(access) && operand(access, 1) == marker) {
    build_in(unit, fork.rare);
    LLVMBuildMemSet(unit->builder, operand(access, 0), build_hidden_zero(unit, unit->i8), operand(access, 2),
                    1);
  } else if (LLVMGetFirstUse(access)) {
    build_in(unit, fork.from);
    Value zero = is_outcome(access) ? LLVMConstNull(unit->i1) : build_hidden_zero(unit, LLVMTypeOf(access));
    build_before(unit, LLVMGetFirstInstruction(fork.join));
    Value phi = build_phi(unit, zero, fork.usual, zero, fork.rare);
    LLVMReplaceAllUsesWith(access, phi);
    LLVMSetOperand(phi, 0, access);
  }
}

static const char PREDICATE_TAG[] = "gpubounds.predicate";

bool is_predicate(Value branch) { return has_tag(branch, PREDICATE_TAG); }

void silence_predicate(Value branch) {
  BasicBlock usual = LLVMGetSuccessor(branch, 0);
  BasicBlock *sides = predecessors_of(LLVMGetSuccessor(LLVMGetBasicBlockTerminator(usual), 0));
  LLVMSetSuccessor(branch, 1, shim_split_block(LLVMGetBasicBlockTerminator(sides[sides[0] == usual])));
  arrfree(sides);
}

Fork predicate_access(Unit *unit, Value marker, Value condition) {
  Value *accesses = NULL;
  build_after(unit, marker);
  Value anchor = LLVMBuildFreeze(unit->builder, condition, "");
  collect_accesses(marker, anchor, &accesses);
  Fork fork = build_fork(unit, accesses ? meeting_point(accesses) : anchor, condition);
  add_tag(LLVMGetBasicBlockTerminator(fork.from), PREDICATE_TAG);
  while (arrlen(accesses)) {
    Value access = arrpop(accesses);
    shim_move_before(access, LLVMGetBasicBlockTerminator(fork.usual));
    give_zero(unit, fork, access, marker);
  }
  arrfree(accesses);
  LLVMInstructionEraseFromParent(anchor);
  remove_marker(marker);
  build_before(unit, LLVMGetFirstInstruction(fork.rare));
  return fork;
}

void allow_after_all(Unit *unit, Fork fork, Value condition) {
  Value position = LLVMGetNextInstruction(condition);
  shim_split_block(position);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(fork.rare));
  LLVMPositionBuilderAtEnd(unit->builder, fork.rare);
  LLVMBuildCondBr(unit->builder, condition, fork.usual, block_of(position));
}

static bool is_only_read_or_written(Value pointer) {
  FOR_USES(use, pointer) {
    Value user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)
            ? !is_only_read_or_written(user)
            : !LLVMIsALoadInst(user) && !LLVMIsAStoreInst(user) && !LLVMIsAMemIntrinsic(user))
      return false;
  }
  return true;
}

bool can_redirect(Unit *unit, Value marker) {
  int64_t width = 0;
  return constant_value(access_shape(marker).width, &width) && width <= SINK_BYTES &&
         LLVMTypeOf(marker) == unit->pointer && is_only_read_or_written(marker);
}

Value redirect_access(Unit *unit, Value marker, Value condition) {
  Value pointer = operand(marker, 0);
  Fork fork = build_fork(unit, marker, condition);
  build_before(unit, marker);
  Value phi = build_phi(unit, pointer, fork.usual, pointer, fork.rare);
  replace_and_erase(marker, phi);
  build_in(unit, fork.rare);
  return phi;
}
