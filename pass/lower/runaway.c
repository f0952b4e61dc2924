#include "runaway.h"

#include "deferral.h"
#include "ir/loops.h"
#include "normalize/accesses.h"
#include "symbolic/recurrences.h"
#include "symbolic/trip_counts.h"

#include <string.h>

enum { ITERATIONS_BETWEEN_POLLS = 1 << 16 };

static bool may_wait(Value instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
         assembly_of(instruction) || starts_with(callee_name(instruction), "llvm.nvvm.atomic.");
}

static bool reads_what_others_write(Analysis *analysis, Value instruction) {
  static const char *const qualifiers[] = {"ld.volatile",
                                           "ld.acquire",
                                           "ld.relaxed",
                                           "ld.global.acquire",
                                           "ld.global.volatile",
                                           "ld.global.relaxed",
                                           ".cv",
                                           ".cg",
                                           "atom."};
  if (!may_wait(instruction) || !LLVMGetFirstUse(instruction)) return false;
  const char *assembly = assembly_of(instruction);
  if (!assembly) {
    Value root = single_root(analysis->roots, operand(instruction, 0));
    return !root || (!LLVMIsAAllocaInst(root) && address_space(root) != ADDRESS_SPACE_SHARED);
  }
  for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; ++i)
    if (strstr(assembly, qualifiers[i])) return !strstr(assembly, ".shared");
  return false;
}

bool polls_global_memory(Analysis *analysis) {
  FOR_INSTRUCTIONS(instruction, analysis->function) {
    const Loop *loop = shim_loop_of(analysis->flow, block_of(instruction));
    if (loop && reads_what_others_write(analysis, instruction) && !is_counted_loop(analysis, loop))
      return true;
  }
  return false;
}

BasicBlock *find_open_loops(Emitter *emitter) {
  BasicBlock *headers = NULL;
  Memo open = NULL;
  FOR_BLOCKS(block, emitter->function) {
    const Loop *loop = loop_headed_by(emitter->analysis, block);
    if (!loop || is_counted_loop(emitter->analysis, loop)) continue;
    arrput(headers, block);
    memo_add(&open, KEY(loop));
  }
  emitter->must_reconverge = !is_kernel(emitter->function);
  FOR_INSTRUCTIONS(instruction, emitter->function) {
    emitter->announces_faults |=
        open && may_wait(instruction) &&
        memo_has(&open, KEY(shim_loop_of(emitter->analysis->flow, block_of(instruction))));
    emitter->must_reconverge |= !concerns_one_thread(instruction) && !is_member_marker(instruction);
  }
  hmfree(open);
  return headers;
}

static BasicBlock build_exit(Emitter *emitter) {
  Unit *unit = emitter->unit;
  BasicBlock exit = LLVMAppendBasicBlockInContext(unit->context, emitter->function, "");
  LLVMPositionBuilderAtEnd(unit->builder, exit);
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  build_before(unit, LLVMBuildUnreachable(unit->builder));
  build_call(unit, NULL, "__gpubounds_abandon_thread", NULL, 0);
  return exit;
}

// Beside a visible exit, ptxas gives up the points at which a warp's threads meet again, and has let one run
// ahead through a barrier. So this exit is in a call that seems to return, at some cost in registers.
static void hide_exit(Unit *unit, Value position, Value has_faulted) {
  build_before(unit, position);
  build_fork(unit, position, is_zero(unit, has_faulted));
  build_call(unit, NULL, "__gpubounds_abandon_thread_unseen", NULL, 0);
}

// The poll leaves the loop and enters it again. A branch that rejoined inside would cost each iteration the
// threads' reconvergence.
static BasicBlock build_poll(Emitter *emitter, const Loop *loop, Value ticks, BasicBlock exit) {
  Unit *unit = emitter->unit;
  BasicBlock header = shim_loop_header(loop);
  BasicBlock poll = LLVMAppendBasicBlockInContext(unit->context, emitter->function, "");
  build_before(unit, first_after_phis(header));
  LLVMPositionBuilderAtEnd(unit->builder, poll);
  store(unit, int32(unit, ITERATIONS_BETWEEN_POLLS), ticks);
  Value has_faulted = either(unit, build_has_deferred_fault(emitter),
                             build_call(unit, unit->i1, "__gpubounds_kernel_has_faulted", NULL, 0));
  Value onward =
      exit ? LLVMBuildCondBr(unit->builder, has_faulted, exit, header) : LLVMBuildBr(unit->builder, header);
  for (Value phi = LLVMGetFirstInstruction(header); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
    LLVMAddIncoming(phi, &phi, &poll, 1);
  gather_entrances(loop);
  if (!exit) hide_exit(unit, onward, has_faulted);
  return poll;
}

static void count_down(Unit *unit, BasicBlock header, Value ticks, BasicBlock poll) {
  build_before(unit, first_after_phis(header));
  BasicBlock body = shim_split_block(first_after_phis(header));
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(header));
  LLVMPositionBuilderAtEnd(unit->builder, header);
  Value left = minus(unit, load(unit, unit->i32, ticks), int32(unit, 1));
  store(unit, left, ticks);
  mark_likely(unit, LLVMBuildCondBr(unit->builder, is_nonzero(unit, left), body, poll));
}

void limit_open_loops(Emitter *emitter, const BasicBlock *headers) {
  Unit *unit = emitter->unit;
  if (!headers) return;
  Value ticks = build_variable(unit, emitter->function, unit->i32);
  build_at_entry(unit, emitter->function);
  store(unit, int32(unit, ITERATIONS_BETWEEN_POLLS), ticks);
  BasicBlock exit = emitter->must_reconverge ? NULL : build_exit(emitter);
  Flow *flow = shim_flow_create(emitter->function);
  BasicBlock *polls = NULL;
  FOR_EACH(header, headers) arrput(polls, build_poll(emitter, shim_loop_of(flow, *header), ticks, exit));
  shim_flow_destroy(flow);
  FOR_EACH(header, headers) count_down(unit, *header, ticks, polls[header - headers]);
  arrfree(polls);
}
