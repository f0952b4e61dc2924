#include "redundant_loads.h"

#include "ir/locations.h"
#include "markers.h"
#include "simplify.h"

#include <llvm-c/DebugInfo.h>

static bool is_whole_marked_read(Value load) {
  return LLVMIsALoadInst(load) && is_access_marker(operand(load, 0)) &&
         !LLVMGetNextUse(LLVMGetFirstUse(operand(load, 0)));
}

static bool have_one_line(Unit *unit, Value first, Value second) {
  LLVMMetadataRef a = user_frame(unit, LLVMInstructionGetDebugLoc(first));
  LLVMMetadataRef b = user_frame(unit, LLVMInstructionGetDebugLoc(second));
  return a && b && LLVMDILocationGetLine(a) == LLVMDILocationGetLine(b) &&
         LLVMDILocationGetScope(a) == LLVMDILocationGetScope(b) &&
         LLVMDILocationGetInlinedAt(a) == LLVMDILocationGetInlinedAt(b);
}

static bool merge_with_earlier(Unit *unit, Memo *reads, Value load) {
  Value marker = operand(load, 0);
  AccessShape shape = access_shape(marker);
  MemoKey key = KEY(operand(marker, 0), LLVMTypeOf(load), shape.width, shape.alignment);
  Value earlier = memo_get(reads, key);
  if (!earlier || !have_one_line(unit, operand(earlier, 0), marker)) {
    memo_set(reads, key, load);
    return false;
  }
  replace_and_erase(load, earlier);
  LLVMInstructionEraseFromParent(marker);
  return true;
}

static bool merge_once(Unit *unit, Value function) {
  bool has_merged = false;
  Memo reads = NULL;
  FOR_INSTRUCTIONS(instruction, function) {
    if (is_marker(instruction)) continue;
    // To LLVM, volatile reads, barriers and the end of a variable's scope all count as writes.
    if (LLVMIsATerminatorInst(instruction) || shim_may_write(instruction))
      hmfree(reads);
    else if (is_whole_marked_read(instruction))
      has_merged |= merge_with_earlier(unit, &reads, instruction);
  }
  return has_merged;
}

// Equal indices make equal addresses, which the next round merges.
void merge_redundant_loads(Unit *unit, Value function) {
  while (merge_once(unit, function)) simplify(unit, function);
}
