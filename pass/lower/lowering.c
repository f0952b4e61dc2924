#include "lowering.h"

#include "comparisons.h"
#include "deferral.h"
#include "entries.h"
#include "index_checks.h"
#include "normalize/pointers.h"
#include "predication.h"
#include "region_copies.h"
#include "runaway.h"
#include "scope.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

enum { NOTE_LIMIT = 8 };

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

// Unrolling gains little around a call, and ptxas takes many times as long over thousands of them.
static void keep_loops_rolled(const Emitter *emitter, const Test *tests) {
  Memo seen = NULL;
  FOR_EACH(test, tests) {
    const Loop *loop = test->is_deferred || test->is_noted || test->is_in_region
                           ? NULL
                           : shim_loop_of(emitter->analysis->flow, block_of(test->access->marker));
    for (; loop && memo_add(&seen, KEY(loop)); loop = shim_parent_loop(loop))
      if (!emitter->interface || !indexes_local_array(loop)) shim_forbid_unrolling(loop);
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
    defer_fault(emitter, test);
    return;
  }
  if (test->index.position)
    describe_index_fault(emitter, &test->index, test->index.position, test->arguments);
  // Only the judge performs a suppressed access, and the runtime keeps launches with such away from twins.
  Value is_allowed = build_question(emitter, test->arguments, test->is_final && emitter->interface);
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

// The innermost accesses come first, since they get the cheapest ways to report a fault.
static Test *build_tests(Emitter *emitter, const Access *accesses, Regions *regions) {
  Test *tests = NULL;
  unsigned depth = 0;
  unsigned deferred = 0;
  // Unknown code may not survive a dropped read, as a call through it does not, so nothing can wait.
  bool may_wait = emitter->interface && !calls_unknown_code(emitter->function);
  FOR_EACH(access, accesses) depth = access->loop_depth > depth ? access->loop_depth : depth;
  do {
    FOR_EACH(access, accesses) {
      if (access->loop_depth != depth || !has_check_from(access, emitter->first_stage)) continue;
      Value covered = region_test_of(regions, access);
      Test test = build_test(emitter, access);
      test.is_in_region = covered || memo_has(&regions->attempted, KEY(access->marker));
      test.is_noted =
          may_wait && test.index.position && !test.is_in_region && arrlen(emitter->index_checks) < NOTE_LIMIT;
      if (test.is_noted) note_index_faults(emitter, access, test.index);
      pin_arguments(emitter->unit, &test);
      if (covered)
        test.passes = choose(emitter->unit, covered, LLVMConstAllOnes(emitter->unit->i1), test.passes);
      test.is_deferred = may_wait && test.is_final && !test.is_noted && deferred++ < DEFERRED_FAULT_LIMIT;
      arrput(tests, test);
    }
  } while (depth--);
  return tests;
}

bool instrument_function(Emitter *emitter, const Access *accesses, const ScopedCall *calls) {
  // All that needs the analysis comes first: it does not survive a change to the flow graph.
  emitter->may_free = LLVMGetNamedFunction(emitter->unit->module, "free") &&
                      (calls || uses_heap(emitter->function) || calls_unknown_code(emitter->function));
  find_escaped_variables(emitter, accesses);
  BasicBlock *open_loops = find_open_loops(emitter);
  Memo stripped = NULL;
  FOR_EACH(access, accesses)
    if (has_check_from(access, emitter->first_stage)) drop_promises(access->marker, &stripped);
  Regions regions = emitter->interface ? find_regions(emitter, accesses) : (Regions){0};
  Test *tests = build_tests(emitter, accesses, &regions);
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
  bool has_regions = split_regions(emitter, &regions, &open_loops);
  limit_open_loops(emitter, open_loops);
  record_deferred_faults(emitter);
  finish_scope(emitter);
  (has_regions ? shim_simplify : shim_promote_variables)(emitter->unit->compiler->simplifier,
                                                         emitter->function);
  // Promotion splits variables, and ptxas fails on the debug information of a part that stays in memory.
  shim_drop_fragment_declarations(emitter->function);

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
