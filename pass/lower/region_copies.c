#include "region_copies.h"

#include "flush_points.h"
#include "ir/loops.h"
#include "rolling.h"
#include "speculation.h"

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

static void split_loops(Form *form) {
  BasicBlock *copies = NULL;
  Flow *flow = shim_flow_create(form->function);
  // A test may stand in a loop that leads straight into its own, and that loop may be copied too.
  FOR_EACH(region, form->regions)
    if (region->header)
      shim_move_before(region->passes,
                       LLVMGetBasicBlockTerminator(gather_entrances(shim_loop_of(flow, region->header))));
  FOR_EACH(region, form->regions) {
    if (!region->header) continue;
    unsigned count = 0;
    BasicBlock *blocks = (BasicBlock *)shim_loop_blocks(shim_loop_of(flow, region->header), &count);
    BasicBlock from = block_of(region->passes);
    BasicBlock copy = fork_region(form->unit, *region, from, blocks, count);
    if (region->speculations) copy = speculate(form, region, from, copy);
    memo_set_number(&form->trips, KEY(copy), memo_number(&form->trips, KEY(region->header)));
    arrput(copies, copy);
  }
  shim_flow_destroy(flow);
  flow = shim_flow_create(form->function);
  FOR_EACH(copy, copies) {
    const Loop *loop = shim_loop_of(flow, *copy);
    keep_rolled(form, loop);
    // Its test has failed, so its limit may well be too large to reach.
    if (memo_number(&form->trips, KEY(*copy)) != TRIPS_FEW)
      mark_flush(form->unit, LLVMGetBasicBlockTerminator(shim_loop_latch(loop)));
  }
  shim_flow_destroy(flow);
  arrfree(copies);
}

void copy_regions(Form *form) {
  if (!form->regions) return;
  FOR_EACH(region, form->regions)
    if (region->start) split_run(form->unit, *region);
  split_loops(form);
  arrfree(form->regions);
  shim_simplify(form->unit->compiler->simplifier, form->function);
}
