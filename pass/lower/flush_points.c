#include "flush_points.h"

#include "ir/loops.h"
#include "normalize/accesses.h"
#include "ptx/opcodes.h"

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
    BasicBlock *predecessors = trips >= TRIPS_BOUNDED ? NULL : predecessors_of(shim_loop_header(*loop));
    FOR_EACH(from, predecessors)
      if (trips == TRIPS_UNKNOWN || !shim_loop_contains(*loop, *from))
        mark_flush(twin->unit, LLVMGetBasicBlockTerminator(*from));
    arrfree(predecessors);
  }
  arrfree(loops);
}

static bool ptx_may_wait_or_end(const char *assembly) {
  PtxProgram program = ptx_parse(assembly);
  bool answer = false;
  FOR_EACH(statement, program.statements)
    answer |= statement->kind == PTX_INSTRUCTION && may_wait_or_end(statement->opcode);
  ptx_destroy(&program);
  return answer;
}

bool is_flush_point(Value instruction) {
  if (!LLVMIsACallInst(instruction)) return LLVMIsAReturnInst(instruction);
  if (assembly_of(instruction)) return ptx_may_wait_or_end(assembly_of(instruction));
  Value callee = callee_of(instruction);
  if (!callee || is_flush_marker(instruction)) return true;
  if (LLVMGetIntrinsicID(callee))
    return attribute_at(callee, LLVMAttributeFunctionIndex, "convergent") ||
           attribute_at(callee, LLVMAttributeFunctionIndex, "noreturn");
  return !is_libdevice(callee) && !starts_with(name_of(callee), MARKER_PREFIX) &&
         !starts_with(name_of(callee), PRIVATE_PREFIX);
}
