#include "load_hoisting.h"

#include "accesses.h"
#include "invariance.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "markers.h"
#include "pointers.h"

enum { HOIST_LIMIT = 16 };

typedef struct {
  Invariance invariance;
  const Loop *loop;
  Value *writes;
} Hoister;

static bool is_private_memory(Value root) {
  return LLVMIsAAllocaInst(root) ||
         (LLVMIsAGlobalVariable(root) && address_space(root) == ADDRESS_SPACE_SHARED);
}

// No other pointer of the kernel's can lead there.
static bool is_apart_from(Value root, Value other) {
  if (root == other || !LLVMIsAArgument(root)) return false;
  return is_private_memory(other) ||
         (LLVMIsAArgument(other) &&
          attribute_at(LLVMGetParamParent(root), parameter_index(root) + 1, "noalias"));
}

// A kernel that changes a by-value parameter has been given a copy of it.
static bool may_overlap(Value read, Value written) {
  while (derived_from(read)) read = derived_from(read);
  while (derived_from(written)) written = derived_from(written);
  return !by_value_type(read) && !is_apart_from(read, written) && !is_apart_from(written, read);
}

static bool may_change(Unit *unit, Value write, Value read) {
  if (LLVMIsAStoreInst(write))
    return may_overlap(operand(read, 0), operand(write, 1)) &&
           !shim_types_keep_apart(unit->compiler->simplifier, read, write);
  for (int i = 0; i < LLVMGetNumOperands(write) - !!LLVMIsACallInst(write); ++i)
    if (is_pointer(operand(write, i)) && may_overlap(operand(read, 0), operand(write, i))) return true;
  return false;
}

// Whether each iteration that passes the header's test reads the same value.
static bool is_always_the_same(const Hoister *hoister, Value read) {
  FOR_EACH(write, hoister->writes)
    if (may_change(hoister->invariance.roots->unit, *write, read)) return false;
  unsigned count = 0;
  const BasicBlock *blocks = shim_loop_blocks(hoister->loop, &count);
  for (unsigned i = 1; i < count; ++i)
    if (leaves_loop(hoister->loop, blocks[i]) &&
        !shim_dominates(hoister->invariance.roots->flow, block_of(read), blocks[i]))
      return false;
  return shim_dominates(hoister->invariance.roots->flow, block_of(read), shim_loop_latch(hoister->loop));
}

static bool is_repeatable(Invariance *invariance, Value instruction) {
  return LLVMIsALoadInst(instruction) ? is_always_the_same((Hoister *)invariance, instruction)
                                      : is_pure(invariance, instruction);
}

// In the first iteration, the header's phis have the values that they enter with.
static bool is_known_at_first(Hoister *hoister, Value value, unsigned depth) {
  enum { DEPTH_LIMIT = 8 };
  if (is_invariant(&hoister->invariance, value)) return true;
  if (LLVMIsAPHINode(value)) return block_of(value) == shim_loop_header(hoister->loop);
  bool is_known = depth < DEPTH_LIMIT && !LLVMIsALoadInst(value) && is_pure(&hoister->invariance, value);
  for (int i = 0; is_known && i < LLVMGetNumOperands(value); ++i)
    is_known = is_known_at_first(hoister, operand(value, i), depth + 1);
  return is_known;
}

// The read's marker goes with it, unless other pieces of a copy share that.
static void replace_read(const Hoister *hoister, Value read, Value replacement) {
  Value pointer = operand(read, 0);
  replace_and_erase(read, replacement);
  for (bool is_done = false;
       !is_done && is_defined_in(hoister->loop, pointer) && !LLVMGetFirstUse(pointer);) {
    Value source = derived_from(pointer);
    is_done = is_access_marker(pointer);
    LLVMInstructionEraseFromParent(pointer);
    pointer = source;
  }
}

// A loop that never gets past its header must not read, so the body's reads stand under its first test.
static void move_reads(Hoister *hoister, const Value *reads) {
  Unit *unit = hoister->invariance.roots->unit;
  BasicBlock header = shim_loop_header(hoister->loop);
  Value test = LLVMGetBasicBlockTerminator(header);
  BasicBlock entrance = gather_entrances(hoister->loop);
  for (Value phi = LLVMGetFirstInstruction(header); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
    memo_set(&hoister->invariance.copies, KEY(phi), incoming_from(phi, entrance));
  build_in(unit, entrance);
  Fork fork = {0};
  FOR_EACH(read, reads) {
    if (!fork.join && block_of(*read) != header && leaves_loop(hoister->loop, header)) {
      Value passes = rematerialize(&hoister->invariance, LLVMGetCondition(test));
      if (shim_loop_contains(hoister->loop, LLVMGetSuccessor(test, 1))) passes = is_zero(unit, passes);
      fork = build_even_fork(unit, LLVMGetBasicBlockTerminator(entrance), passes);
      build_in(unit, fork.usual);
    }
    rematerialize(&hoister->invariance, *read);
  }
  FOR_EACH(read, reads) {
    Value copy = memo_get(&hoister->invariance.copies, KEY(*read));
    if (block_of(copy) == fork.usual) {
      build_before(unit, LLVMGetFirstInstruction(fork.join));
      copy = build_phi(unit, copy, fork.usual, LLVMGetPoison(LLVMTypeOf(copy)), fork.rare);
    }
    replace_read(hoister, *read, copy);
  }
}

static void hoist_from(Hoister *hoister) {
  BasicBlock header = shim_loop_header(hoister->loop);
  Value test = LLVMGetBasicBlockTerminator(header);
  Value *body = instructions_in(hoister->loop);
  Value *reads = NULL;
  bool is_private = true;
  add_instructions(&hoister->invariance, body);
  FOR_EACH(instruction, body) {
    is_private &= concerns_one_thread(*instruction);
    if (!is_marker(*instruction) && shim_may_write(*instruction)) arrput(hoister->writes, *instruction);
  }
  bool knows_test = !leaves_loop(hoister->loop, header) ||
                    (LLVMIsABranchInst(test) && is_known_at_first(hoister, LLVMGetCondition(test), 0));
  FOR_EACH(read, is_private ? body : NULL)
    if (arrlen(reads) < HOIST_LIMIT && is_marked_read(*read) && (is_pointer(*read) || is_integer(*read)) &&
        (knows_test || block_of(*read) == header) && is_invariant(&hoister->invariance, *read))
      arrput(reads, *read);
  if (reads) move_reads(hoister, reads);
  arrfree(reads);
  arrfree(body);
}

void hoist_invariant_reads(Unit *unit, Value kernel, bool is_optimised) {
  Roots *roots = roots_create(unit, kernel);
  const Loop **loops = loops_of(roots->flow, kernel);
  FOR_EACH(loop, loops) {
    Hoister hoister = {.invariance = {.roots = roots, .is_repeatable = is_repeatable}, .loop = *loop};
    // Without optimisation, a loop can wait for another thread on a variable that is not volatile.
    if (shim_is_innermost(*loop) && shim_loop_latch(*loop) &&
        (is_optimised || match_induction_variable(*loop, &(InductionVariable){0})))
      hoist_from(&hoister);
    arrfree(hoister.writes);
    invariance_destroy(&hoister.invariance);
  }
  arrfree(loops);
  roots_destroy(roots);
}
