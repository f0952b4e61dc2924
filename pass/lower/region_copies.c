#include "region_copies.h"

#include "ir/loops.h"
#include "normalize/pointers.h"
#include "speculation.h"

bool indexes_local_array(const Loop *loop) {
  Value *body = instructions_in(loop);
  bool found = false;
  FOR_EACH(instruction, body) {
    if (!LLVMIsAGetElementPtrInst(*instruction)) continue;
    Value root = *instruction;
    while (derived_from(root)) root = derived_from(root);
    found |= LLVMIsAAllocaInst(root) &&
             !LLVMIsConstant(operand(*instruction, LLVMGetNumOperands(*instruction) - 1));
  }
  arrfree(body);
  return found;
}

// Returns the first block of the copy.
static BasicBlock fork_region(Unit *unit, Region region, BasicBlock from, BasicBlock *blocks,
                              unsigned count) {
  BasicBlock copy = shim_fork_region(LLVMGetBasicBlockTerminator(from), region.passes, blocks, count);
  mark_likely(unit, LLVMGetBasicBlockTerminator(from));
  Memo is_quick = NULL;
  for (unsigned i = 0; i < count; ++i) memo_add(&is_quick, KEY(blocks[i]));
  Value *users = users_of(region.passes);
  FOR_EACH(user, users)
    if (LLVMIsASelectInst(*user))
      LLVMSetOperand(*user, 0, LLVMConstInt(unit->i1, memo_has(&is_quick, KEY(block_of(*user))), false));
  arrfree(users);
  hmfree(is_quick);
  return copy;
}

static void split_run(Unit *unit, Region region) {
  BasicBlock from = block_of(region.start);
  BasicBlock *blocks = NULL;
  Memo seen = NULL;
  arrput(blocks, shim_split_block(region.start));
  memo_add(&seen, KEY(shim_split_block(region.end)));
  for (ptrdiff_t i = 0; i < arrlen(blocks); ++i) {
    Value branch = LLVMGetBasicBlockTerminator(blocks[i]);
    for (unsigned side = 0; side < LLVMGetNumSuccessors(branch); ++side)
      if (memo_add(&seen, KEY(LLVMGetSuccessor(branch, side))))
        arrput(blocks, LLVMGetSuccessor(branch, side));
  }
  fork_region(unit, region, from, blocks, arrlen(blocks));
  arrfree(blocks);
  hmfree(seen);
}

static void split_loops(Emitter *emitter, const Region *regions, BasicBlock **open_loops) {
  BasicBlock *copies = NULL;
  Flow *flow = shim_flow_create(emitter->function);
  // A test may stand in a loop that leads straight into its own, and that loop may be copied too.
  FOR_EACH(region, regions)
    if (region->header)
      shim_move_before(region->passes,
                       LLVMGetBasicBlockTerminator(gather_entrances(shim_loop_of(flow, region->header))));
  FOR_EACH(region, regions) {
    if (!region->header) continue;
    unsigned count = 0;
    BasicBlock *blocks = (BasicBlock *)shim_loop_blocks(shim_loop_of(flow, region->header), &count);
    BasicBlock from = block_of(region->passes);
    BasicBlock copy = fork_region(emitter->unit, *region, from, blocks, count);
    if (region->is_attempt) copy = make_attempts(emitter, region, from, copy);
    arrput(copies, copy);
    if (region->is_open) arrput(*open_loops, copy);
    for (ptrdiff_t i = arrlen(*open_loops) - 1; region->is_attempt && i >= 0; --i)
      if ((*open_loops)[i] == region->header) arrdel(*open_loops, i);
  }
  shim_flow_destroy(flow);
  flow = shim_flow_create(emitter->function);
  FOR_EACH(copy, copies)
    if (!indexes_local_array(shim_loop_of(flow, *copy))) shim_forbid_unrolling(shim_loop_of(flow, *copy));
  shim_flow_destroy(flow);
  arrfree(copies);
}

bool split_regions(Emitter *emitter, Regions *regions, BasicBlock **open_loops) {
  bool has_any = regions->all;
  FOR_EACH(region, regions->all)
    if (region->start) split_run(emitter->unit, *region);
  if (has_any) split_loops(emitter, regions->all, open_loops);
  arrfree(regions->all);
  hmfree(regions->by_access);
  hmfree(regions->attempted);
  return has_any;
}
