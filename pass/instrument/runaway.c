#include "runaway.h"

#include "analysis/loops.h"
#include "analysis/phis.h"
#include "deferral.h"

enum { ITERATIONS_BETWEEN_POLLS = 1 << 16 };

static bool may_wait(Value instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
         assembly_of(instruction) || starts_with(callee_name(instruction), "llvm.nvvm.atomic.");
}

Block *find_open_loops(Emitter *emitter) {
  Block *headers = NULL;
  Memo open = NULL;
  FOR_BLOCKS(block, emitter->function) {
    const Loop *loop = loop_headed_by(emitter->analysis, block);
    if (!loop || is_counted_loop(emitter->analysis, loop)) continue;
    arrput(headers, block);
    memo_add(&open, KEY(loop));
  }
  FOR_INSTRUCTIONS(instruction, emitter->function)
    emitter->announces_faults |=
        open && may_wait(instruction) &&
        memo_has(&open, KEY(shim_loop_of(emitter->analysis->flow, block_of(instruction))));
  hmfree(open);
  return headers;
}

static Block build_exit(Emitter *emitter) {
  Unit *unit = emitter->unit;
  Block exit = LLVMAppendBasicBlockInContext(unit->context, emitter->function, "");
  LLVMPositionBuilderAtEnd(unit->builder, exit);
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  build_before(unit, LLVMBuildUnreachable(unit->builder));
  build_call(unit, NULL, "__gpubounds_abandon_thread", NULL, 0);
  return exit;
}

void limit_open_loops(Emitter *emitter, const Block *headers) {
  Unit *unit = emitter->unit;
  if (!headers) return;
  Value ticks = build_variable(unit, emitter->function, unit->i32);
  build_at_entry(unit, emitter->function);
  store(unit, int32(unit, ITERATIONS_BETWEEN_POLLS), ticks);
  Block exit = build_exit(emitter);
  FOR_EACH(header, headers) {
    Value position = first_after_phis(*header);
    build_before(unit, position);
    Value left = minus(unit, load(unit, unit->i32, ticks), int32(unit, 1));
    store(unit, left, ticks);
    Fork fork = build_fork(unit, position, is_nonzero(unit, left));
    store(unit, int32(unit, ITERATIONS_BETWEEN_POLLS), ticks);
    Value has_faulted = either(unit, build_has_deferred_fault(emitter),
                               build_call(unit, unit->i1, "__gpubounds_kernel_has_faulted", NULL, 0));
    LLVMBuildCondBr(unit->builder, has_faulted, exit, fork.join);
    LLVMInstructionEraseFromParent(LLVMGetLastInstruction(fork.rare));
  }
}
