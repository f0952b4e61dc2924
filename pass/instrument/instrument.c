#include "instrument.h"

#include "bounds.h"
#include "deferral.h"
#include "entries.h"
#include "guard.h"
#include "index_checks.h"
#include "prepare/pointers.h"
#include "runaway.h"
#include "scope.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

// The comparisons of one access, and what to tell the judge if they fail.
typedef struct {
  const Access *access;
  Value passes;
  Value arguments[JUDGE_ARGUMENTS];
  bool is_final, is_deferred, is_noted;
} Test;

// Flags such as `inbounds` and `nsw` would let the optimiser assume what the check is there to find out.
// A loop's step keeps its flag: unrolling needs it, and the index leaves its object long before it overflows.
static void drop_promises(Value pointer, Memo *visited) {
  Value *pending = NULL;
  arrput(pending, pointer);
  while (arrlen(pending)) {
    Value value = arrpop(pending);
    if (!LLVMIsAInstruction(value) || LLVMIsALoadInst(value) || !memo_add(visited, KEY(value))) continue;
    if (LLVMIsACallInst(value) && !derived_from(value) && !LLVMGetIntrinsicID(LLVMGetCalledValue(value)))
      continue;
    if (!is_integer(value) && !is_pointer(value)) continue;
    bool is_step = opcode_of(value) == LLVMAdd && LLVMIsAPHINode(operand(value, 0)) &&
                   LLVMIsAPHINode(LLVMGetUser(LLVMGetFirstUse(value)));
    if (!is_step) shim_drop_poison_flags(value);
    for (int i = 0; i < LLVMGetNumOperands(value); ++i) arrput(pending, operand(value, i));
  }
  arrfree(pending);
}

// Written so that nothing wraps, and so that all but the last comparison can leave a loop.
static Value build_fits(Unit *unit, Placement placement, Value width) {
  Value starts =
      CALL(unit, unit->i64, "llvm.usub.sat.i64", plus(unit, placement.bounds.size, word(unit, 1)), width);
  return below(unit, placement.offset, starts);
}

static Value describe(Emitter *emitter, const Access *access, Value root) {
  SiteDescription site = {LLVMInstructionGetDebugLoc(access->marker), NULL, access->shape.alignment,
                          access->shape.flags};
  if (root && is_member_marker(root))
    site = (SiteDescription){site.location, member_name(root), 1, site.flags};
  else if (root)
    site.variable = variable_name(emitter->unit, unmapped(root));
  if (root && root_kind(emitter->analysis, root) == ROOT_CONSTANT) site.flags |= SITE_CONSTANT_ADDRESS;
  return site_pointer(emitter, site);
}

// The judge hears of the first comparison that failed.
static void add_comparison(Emitter *emitter, Test *test, Value root, Placement placement, Value passes) {
  Unit *unit = emitter->unit;
  Value arguments[JUDGE_SCOPE] = {describe(emitter, test->access, root),
                                  placement.offset,
                                  test->access->shape.width,
                                  placement.bounds.base,
                                  placement.bounds.size,
                                  placement.bounds.origin};
  for (int i = 0; i < JUDGE_SCOPE; ++i)
    test->arguments[i] = test->passes && test->arguments[i] != arguments[i]
                             ? choose(unit, test->passes, arguments[i], test->arguments[i])
                             : arguments[i];
  test->passes = test->passes ? both(unit, test->passes, passes) : passes;
}

static Test build_test(Emitter *emitter, const Access *access) {
  Unit *unit = emitter->unit;
  Test test = {.access = access, .is_final = true};
  Value width = access->shape.width;
  IndexCheck index_check;
  if (build_index_check(emitter, access, describe(emitter, access, access->object.root), &index_check)) {
    arrput(emitter->index_checks, index_check);
    return (Test){.access = access, .passes = index_check.passes, .is_noted = true};
  }
  bool checks_object = access->object.stage >= emitter->first_stage;
  bool checks_alignment = access->alignment.stage >= emitter->first_stage;
  if (checks_object || checks_alignment) {
    Placement placement = place_access(emitter, access->marker, access->object.root);
    Value passes = checks_object ? build_fits(unit, placement, width) : LLVMConstAllOnes(unit->i1);
    if (checks_alignment)
      passes = both(unit, passes,
                    is_zero(unit, both(unit, placement.low_bits, word(unit, access->shape.alignment - 1))));
    add_comparison(emitter, &test, access->object.root, placement, passes);
    test.is_final = bounds_are_final(emitter, access->marker);
  }
  for (const Check *member = access->members; member < access->members + MEMBER_NESTING_LIMIT; ++member) {
    if (member->stage < emitter->first_stage) continue;
    Placement placement = place_access(emitter, access->marker, member->root);
    add_comparison(emitter, &test, member->root, placement, build_fits(unit, placement, width));
  }
  if (!LLVMIsConstant(width)) test.passes = either(unit, test.passes, is_zero(unit, width));
  test.arguments[JUDGE_SCOPE] = test.is_final ? LLVMConstNull(unit->pointer) : scope_of(emitter);
  emitter->looks_up |= !test.is_final;
  return test;
}

// The twin defers the faults of the innermost accesses that need no second opinion.
static void choose_deferred(const Emitter *emitter, Test *tests) {
  unsigned depth = 0;
  unsigned count = 0;
  if (emitter->first_stage != DECIDED_ON_DEVICE) return;
  FOR_EACH(test, tests) depth = test->access->loop_depth > depth ? test->access->loop_depth : depth;
  do {
    FOR_EACH(test, tests)
      if (test->is_final && test->access->loop_depth == depth && count++ < DEFERRED_FAULT_LIMIT)
        test->is_deferred = true;
  } while (depth--);
}

// Unrolling gains little around a call, and ptxas takes many times as long over thousands of them.
static void keep_loops_rolled(const Emitter *emitter, const Test *tests) {
  Memo seen = NULL;
  FOR_EACH(test, tests) {
    const Loop *loop = test->is_deferred || test->is_noted
                           ? NULL
                           : shim_loop_of(emitter->analysis->flow, block_of(test->access->marker));
    for (; loop && memo_add(&seen, KEY(loop)); loop = shim_parent_loop(loop)) shim_forbid_unrolling(loop);
  }
  hmfree(seen);
}

static void enforce(Emitter *emitter, Test *test) {
  Unit *unit = emitter->unit;
  Fork fork = guard_access(unit, test->access->marker, test->passes);
  if (test->is_noted) {
    announce_fault(emitter);
    return;
  }
  if (test->is_deferred) {
    defer_fault(emitter, test->arguments);
    return;
  }
  Value is_allowed = build_question(emitter, test->arguments, test->is_final);
  if (is_allowed) allow_after_all(unit, fork, is_allowed);
}

static bool is_heap_call(Value call) {
  return !strcmp(callee_name(call), "malloc") || !strcmp(callee_name(call), "free");
}

bool uses_heap(Value function) {
  FOR_INSTRUCTIONS(instruction, function)
    if (is_heap_call(instruction)) return true;
  return false;
}

static void track_heap_calls(Emitter *emitter) {
  Unit *unit = emitter->unit;
  FOR_INSTRUCTIONS(call, emitter->function) {
    if (!is_heap_call(call)) continue;
    build_before(unit, call);
    Value site = site_pointer(
        emitter, (SiteDescription){.location = LLVMInstructionGetDebugLoc(call), .alignment = 1});
    replace_and_erase(call, CALL(unit, LLVMTypeOf(call),
                                 is_pointer(call) ? "__gpubounds_malloc" : "__gpubounds_free",
                                 operand(call, 0), site));
    emitter->looks_up = true;
  }
}

// A value that a guard drops is replaced by a phi, so tests must not hold it directly until they are used.
static void pin_arguments(Unit *unit, Test *test) {
  build_before(unit, test->access->marker);
  for (int i = 0; i < JUDGE_ARGUMENTS; ++i)
    if (test->arguments[i] && LLVMIsAInstruction(test->arguments[i]) && i != JUDGE_SCOPE)
      test->arguments[i] = LLVMBuildFreeze(unit->builder, test->arguments[i], "");
}

bool instrument_function(Emitter *emitter, const Access *accesses, const ScopedCall *calls) {
  // All that needs the analysis comes first: it does not survive a change to the flow graph.
  emitter->may_free = LLVMGetNamedFunction(emitter->unit->module, "free") &&
                      (calls || uses_heap(emitter->function) || calls_unknown_code(emitter->function));
  find_escaped_variables(emitter, accesses);
  Block *open_loops = find_open_loops(emitter);
  Memo stripped = NULL;
  Test *tests = NULL;
  FOR_EACH(access, accesses) {
    if (!has_check_from(access, emitter->first_stage)) continue;
    drop_promises(access->marker, &stripped);
    arrput(tests, build_test(emitter, access));
    pin_arguments(emitter->unit, &arrlast(tests));
  }
  choose_deferred(emitter, tests);
  keep_loops_rolled(emitter, tests);

  // A copy's write is guarded first, so that the zeros for its faulty read are only stored where they may be.
  for (int writes = 1; writes >= 0; --writes)
    FOR_EACH(test, tests)
      if (!(test->access->shape.flags & SITE_WRITES) == !writes) enforce(emitter, test);
  remove_all_markers(emitter->function);
  track_heap_calls(emitter);
  FOR_EACH(scoped, calls) {
    build_before(emitter->unit, scoped->call);
    shim_extend_call(scoped->call, scoped->callee, (Value[]){inquiry_of(emitter), scope_of(emitter)}, 2);
  }
  limit_open_loops(emitter, open_loops);
  record_deferred_faults(emitter);
  finish_scope(emitter);
  shim_promote_variables(emitter->unit->compiler->simplifier, emitter->function);

  arrfree(tests);
  arrfree(open_loops);
  arrfree(emitter->escaped);
  arrfree(emitter->deferred);
  arrfree(emitter->index_checks);
  hmfree(stripped);
  hmfree(emitter->out_of_scope);
  hmfree(emitter->bounds);
  return emitter->looks_up;
}
