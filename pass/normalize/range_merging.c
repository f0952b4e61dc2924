#include "range_merging.h"

#include "calls.h"
#include "ir/build.h"
#include "markers.h"
#include "pointers.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { DISTANCE_LIMIT = 1 << 18, STEP_LIMIT = 16, OPEN_LIMIT = 64 };

// A marker that is only there for its outcome, and has a constant width.
static bool can_merge(Value marker) {
  return is_access_marker(marker) && LLVMIsAConstantInt(access_shape(marker).width) &&
         LLVMGetFirstUse(marker) && is_outcome(LLVMGetUser(LLVMGetFirstUse(marker)));
}

// A pointer as its start, a constant and the other terms.
typedef struct {
  Value start;
  int64_t constant;
  GepTerm *terms;
} Sum;

static Sum sum_of(const Unit *unit, Value marker) {
  Sum sum = {.start = operand(marker, 0)};
  for (int steps = 0; steps < STEP_LIMIT && derived_from(sum.start) && !is_member_marker(sum.start);
       ++steps, sum.start = derived_from(sum.start)) {
    GepTerm *terms = opcode_of(sum.start) == LLVMGetElementPtr ? gep_terms(unit->layout, sum.start) : NULL;
    FOR_EACH(term, terms) {
      if (term->index) arrput(sum.terms, *term);
      sum.constant = (int64_t)((uint64_t)sum.constant + (term->index ? 0 : term->constant));
    }
    arrfree(terms);
  }
  return sum;
}

static bool find_distance(const Unit *unit, Value from, Value to, int64_t *distance) {
  Sum a = sum_of(unit, from);
  Sum b = sum_of(unit, to);
  bool is_constant = a.start == b.start && arrlen(a.terms) == arrlen(b.terms) &&
                     !__builtin_sub_overflow(b.constant, a.constant, distance);
  for (ptrdiff_t i = 0; is_constant && i < arrlen(a.terms); ++i)
    is_constant = a.terms[i].index == b.terms[i].index && a.terms[i].stride == b.terms[i].stride;
  arrfree(a.terms);
  arrfree(b.terms);
  return is_constant && llabs(*distance) < DISTANCE_LIMIT;
}

static LLVMMetadataRef scope_at(Value marker) {
  return LLVMInstructionGetDebugLoc(marker) ? LLVMDILocationGetScope(LLVMInstructionGetDebugLoc(marker))
                                            : NULL;
}

// Returns whether `first` now stands for `later` too.
static bool absorb(Unit *unit, Value first, Value later) {
  AccessShape shape = access_shape(first);
  AccessShape other = access_shape(later);
  int64_t distance = 0;
  if (scope_at(first) != scope_at(later) || LLVMGetDebugLocLine(first) != LLVMGetDebugLocLine(later) ||
      other.alignment != shape.alignment || other.flags != shape.flags ||
      LLVMTypeOf(first) != LLVMTypeOf(later) || !find_distance(unit, first, later, &distance) ||
      distance % shape.alignment)
    return false;
  int64_t start = distance < 0 ? distance : 0;
  int64_t end = LLVMConstIntGetSExtValue(shape.width);
  int64_t other_end = distance + LLVMConstIntGetSExtValue(other.width);
  build_before(unit, first);
  if (start) LLVMSetOperand(first, 0, build_byte_offset(unit, operand(first, 0), start));
  LLVMSetOperand(first, 1, word(unit, (other_end > end ? other_end : end) - start));
  return true;
}

void merge_ranges(Unit *unit, Value function) {
  Value *firsts = NULL;
  Value *absorbed = NULL;
  FOR_INSTRUCTIONS(marker, function) {
    if (LLVMIsATerminatorInst(marker) || call_may_wait_or_end(marker) || arrlen(firsts) == OPEN_LIMIT)
      arrfree(firsts);
    if (!can_merge(marker)) continue;
    ptrdiff_t i = arrlen(firsts) - 1;
    while (i >= 0 && !absorb(unit, firsts[i], marker)) --i;
    if (i >= 0)
      LLVMReplaceAllUsesWith(LLVMGetUser(LLVMGetFirstUse(marker)), LLVMGetUser(LLVMGetFirstUse(firsts[i])));
    if (i >= 0) arrput(absorbed, marker);
    if (i < 0) arrput(firsts, marker);
  }
  FOR_EACH(marker, absorbed) {
    LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(*marker)));
    LLVMInstructionEraseFromParent(*marker);
  }
  arrfree(absorbed);
  arrfree(firsts);
}
