#include "comparisons.h"

#include "bounds.h"
#include "index_checks.h"
#include "normalize/pointers.h"
#include "scope.h"

#include <llvm-c/DebugInfo.h>

// Both forms are written so that nothing wraps. The second takes longer, but all of it except the last
// comparison can be shared or leave a loop.
static Value build_fits(Emitter *emitter, const Access *access, Placement placement) {
  Unit *unit = emitter->unit;
  Value width = access->shape.width;
  Value size = placement.bounds.size;
  if (LLVMIsConstant(width) && LLVMIsAInstruction(size) &&
      shim_loop_depth(emitter->analysis->flow, block_of(size)) >= access->loop_depth)
    return both(unit, is_natural(unit, placement.offset),
                below(unit, plus(unit, placement.offset, minus(unit, width, word(unit, 1))), size));
  return below(unit, placement.offset,
               CALL(unit, unit->i64, "llvm.usub.sat.i64", plus(unit, size, word(unit, 1)), width));
}

static uint32_t source_flags(Emitter *emitter, const Access *access) {
  Value *roots = roots_of(access->marker, false);
  uint32_t flags = SITE_FROM_ARGUMENT | SITE_FROM_MEMORY;
  FOR_EACH(root, roots)
    if (root_kind(emitter->analysis->roots, *root) != ROOT_ARGUMENT)
      flags &= LLVMIsALoadInst(*root) ? SITE_FROM_MEMORY : 0;
  arrfree(roots);
  return flags;
}

static Value describe(Emitter *emitter, const Access *access, Value root) {
  SiteDescription site = {LLVMInstructionGetDebugLoc(access->marker), NULL, access->shape.alignment,
                          access->shape.flags | source_flags(emitter, access), access->position};
  if (emitter->interface) site.flags |= SITE_IN_TWIN;
  if (!is_kernel(emitter->function)) site.flags |= SITE_IN_CALLEE;
  if (root && is_member_marker(root))
    site = (SiteDescription){site.location, member_name(root), 1, site.flags, site.position};
  else if (root)
    site.variable = variable_name(emitter->unit, unmapped(root));
  if (root && root_kind(emitter->analysis->roots, root) == ROOT_CONSTANT) site.flags |= SITE_CONSTANT_ADDRESS;
  return site_pointer(emitter, site);
}

// The judge hears of the first comparison that failed.
static void add_comparison(Emitter *emitter, Test *test, Value root, Placement placement, Value passes) {
  Unit *unit = emitter->unit;
  Value arguments[JUDGE_SCOPE] = {describe(emitter, test->access, root),
                                  placement.offset,
                                  test->access->shape.width,
                                  placement.bounds.base,
                                  placement.bounds.size,
                                  placement.bounds.origin};
  for (int i = 0; i < JUDGE_SCOPE; ++i)
    test->arguments[i] = test->passes && test->arguments[i] != arguments[i]
                             ? choose(unit, test->passes, arguments[i], test->arguments[i])
                             : arguments[i];
  test->passes = test->passes ? both(unit, test->passes, passes) : passes;
}

Test build_test(Emitter *emitter, const Access *access) {
  Unit *unit = emitter->unit;
  Test test = {.access = access, .is_final = true};
  Value width = access->shape.width;
  if (build_index_check(emitter, access, describe(emitter, access, access->object.root), &test.index)) {
    test.passes = test.index.passes;
    return test;
  }
  bool checks_object = access->object.stage >= emitter->first_stage;
  bool checks_alignment = access->alignment.stage >= emitter->first_stage;
  if (checks_object || checks_alignment) {
    Placement placement = place_access(emitter, access->marker, access->object.root);
    Value passes = checks_object ? build_fits(emitter, access, placement) : LLVMConstAllOnes(unit->i1);
    if (checks_alignment)
      passes = both(unit, passes,
                    is_zero(unit, both(unit, placement.low_bits, word(unit, access->shape.alignment - 1))));
    add_comparison(emitter, &test, access->object.root, placement, passes);
    test.is_final = bounds_are_final(emitter, access->marker);
  }
  for (const Check *member = access->members; member < access->members + MEMBER_NESTING_LIMIT; ++member) {
    if (member->stage < emitter->first_stage) continue;
    Placement placement = place_access(emitter, access->marker, member->root);
    add_comparison(emitter, &test, member->root, placement, build_fits(emitter, access, placement));
  }
  if (!LLVMIsConstant(width)) test.passes = either(unit, test.passes, is_zero(unit, width));
  test.arguments[JUDGE_SCOPE] = test.is_final ? LLVMConstNull(unit->pointer) : scope_of(emitter);
  emitter->looks_up |= !test.is_final;
  return test;
}
