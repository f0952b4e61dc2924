#include "flush_points.h"

#include "ir/loops.h"
#include "lockstep.h"
#include "normalize/calls.h"

#include <string.h>

#define FLUSH_MARKER MARKER_PREFIX "flush"

void mark_flush(Unit *unit, Value position) {
  build_before(unit, position);
  build_call(unit, NULL, FLUSH_MARKER, NULL, 0);
}

bool is_flush_marker(Value instruction) { return !strcmp(callee_name(instruction), FLUSH_MARKER); }

// A cycle with several entrances is no loop to LLVM, but it has an edge that goes back to a block that does
// not dominate.
static void mark_irreducible_cycles(Form *twin) {
  Memo earlier = NULL;
  FOR_BLOCKS(block, twin->function) {
    Value branch = LLVMGetBasicBlockTerminator(block);
    bool goes_back = false;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); ++i)
      goes_back |= memo_has(&earlier, KEY(LLVMGetSuccessor(branch, i))) &&
                   !shim_dominates(twin->roots->flow, LLVMGetSuccessor(branch, i), block);
    if (goes_back) mark_flush(twin->unit, branch);
    memo_add(&earlier, KEY(block));
  }
  hmfree(earlier);
}

void mark_loop_flushes(Form *twin) {
  if (shim_is_irreducible(twin->roots->flow)) mark_irreducible_cycles(twin);
  const Loop **loops = loops_of(twin->roots->flow, twin->function);
  FOR_EACH(loop, loops) {
    Trips trips = memo_number(&twin->trips, KEY(shim_loop_header(*loop)));
    bool is_in_lockstep = mark_lockstep_loop(twin, *loop);
    BasicBlock *predecessors =
        trips >= TRIPS_BOUNDED && !is_in_lockstep ? NULL : predecessors_of(shim_loop_header(*loop));
    FOR_EACH(from, predecessors)
      if (trips == TRIPS_UNKNOWN || !shim_loop_contains(*loop, *from))
        mark_flush(twin->unit, LLVMGetBasicBlockTerminator(*from));
    arrfree(predecessors);
  }
  arrfree(loops);
}

bool is_flush_point(Value instruction) {
  return LLVMIsAReturnInst(instruction) || is_flush_marker(instruction) ||
         (call_may_wait_or_end(instruction) && !is_lockstep_wait(instruction));
}
