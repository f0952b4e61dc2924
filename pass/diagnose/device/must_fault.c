#include "must_fault.h"

#include "contents.h"
#include "normalize/pointers.h"
#include "symbolic/congruences.h"
#include "symbolic/ranges.h"
#include "symbolic/translation.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static bool precedes(const Analysis *analysis, Value first, Value second) {
  return block_of(first) == block_of(second)
             ? shim_comes_before(first, second)
             : shim_dominates(analysis->flow, block_of(first), block_of(second));
}

// If each start of the object's life comes before an end, and that before the access, no path avoids the end.
static Value end_of_life(const Analysis *analysis, Value root, Value marker) {
  if (!LLVMIsAAllocaInst(root) && !LLVMIsACallInst(root)) return NULL;
  Value found = NULL;
  FOR_USES(use, root) {
    Value end = LLVMGetUser(use);
    bool ends = LLVMIsAAllocaInst(root) ? starts_with(callee_name(end), "llvm.lifetime.end")
                                        : !strcmp(callee_name(end), "free");
    if (ends && precedes(analysis, end, marker)) found = end;
  }
  if (!found) return NULL;
  FOR_USES(use, root) {
    Value start = LLVMGetUser(use);
    if (starts_with(callee_name(start), "llvm.lifetime.start") && !precedes(analysis, start, found))
      return NULL;
  }
  return found;
}

static bool outlives(Environment *env, const Access *access, Finding *finding, Stack *release) {
  Value stored = just_stored(access->object.root);
  Value root = stored ? single_root(env->analysis->roots, stored) : access->object.root;
  Value end = root ? end_of_life(env->analysis, root, access->marker) : NULL;
  if (!end || !find_pointee(env, root, &finding->pointee)) return false;
  bool is_variable = finding->pointee.kind == OBJECT_VARIABLE;
  finding->kind = is_variable ? FAULT_USE_AFTER_SCOPE : FAULT_USE_AFTER_FREE;
  finding->pointee.kind = is_variable ? OBJECT_OUT_OF_SCOPE : OBJECT_FREED_HEAP_BLOCK;
  finding->pointee.release = release;
  finding->offset = RANGE_ALL;
  *release = (Stack){LLVMInstructionGetDebugLoc(end), NULL};
  return true;
}

// The table only has the offsets that it has bounded.
static Poly offset_of(Analysis *analysis, const Access *access, const Check *check) {
  return check->offset ? check->offset : offset_from(analysis, access->marker, check->root);
}

static bool is_misaligned(Analysis *analysis, Poly offset, Finding *finding) {
  int64_t rest = 0;
  bool is_constant = poly_is_constant(uneven_terms(analysis, offset, finding->alignment), &rest);
  finding->kind = FAULT_MISALIGNED;
  finding->offset = (Range){rest, INT64_MAX};
  return is_constant && rest;
}

static bool overruns(Environment *env, Poly offset, const Guard *guard, Finding *finding) {
  finding->kind = FAULT_OUT_OF_BOUNDS;
  finding->offset = evaluate_node(env, bound(env->analysis, offset, guard));
  return !range_is_empty(finding->offset) && range_is_bounded(finding->offset) &&
         always_leaves(finding->offset, finding->width, finding->pointee.size);
}

bool must_fault(Environment *env, const Access *access, Finding *finding, Stack *release) {
  if (!constant_value(access->shape.width, &finding->width) || finding->width <= 0) return false;
  if (access->object.root && outlives(env, access, finding, release)) return true;
  FOR_CHECKS(check, access) {
    if (check->stage == DECIDED_AT_COMPILE_TIME || !check->root ||
        !find_pointee(env, check->root, &finding->pointee))
      continue;
    Poly offset = offset_of(env->analysis, access, check);
    if (check->property == PROPERTY_ALIGNMENT ? is_misaligned(env->analysis, offset, finding)
                                              : overruns(env, offset, access->guard, finding))
      return true;
  }
  return false;
}
