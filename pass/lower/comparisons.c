#include "comparisons.h"

#include "bounds.h"
#include "common/subscript.h"
#include "normalize/pointers.h"
#include "questions.h"

#include <llvm-c/DebugInfo.h>

// The second way takes longer, but all of it except the last
// comparison can be shared or leave a loop.
static Value build_fits(Form *form, const Access *access, Placement placement) {
  Unit *unit = form->unit;
  Value width = access->shape.width;
  Value size = placement.bounds.size;
  // A shared address of inline PTX has only 32 bits.
  if (address_space(access->marker) == ADDRESS_SPACE_SHARED && !placement.is_guess && LLVMIsConstant(width)) {
    Value count = CALL(unit, unit->i32, "llvm.usub.sat.i32",
                       LLVMBuildTrunc(unit->builder, plus(unit, size, word(unit, 1)), unit->i32, ""),
                       LLVMBuildTrunc(unit->builder, width, unit->i32, ""));
    return below(unit, LLVMBuildTrunc(unit->builder, placement.offset, unit->i32, ""), count);
  }
  if (LLVMIsConstant(width) && LLVMIsAInstruction(size) &&
      shim_loop_depth(form->roots->flow, block_of(size)) >= access->loop_depth)
    return both(unit, is_natural(unit, placement.offset),
                below(unit, plus(unit, placement.offset, minus(unit, width, word(unit, 1))), size));
  return below(unit, placement.offset,
               CALL(unit, unit->i64, "llvm.usub.sat.i64", plus(unit, size, word(unit, 1)), width));
}

// The subscript's two parameters, or its two constants.
static bool find_legal_indices(Form *form, const Access *access, Value *first, Value *count) {
  Value root = access->object.root;
  PlanSubscript shape = access->subscript.shape;
  uint64_t size = 0;
  if (variable_size(form->unit, root, &size)) {
    IndexRange range = indices_inside(shape, 0, size);
    *first = word(form->unit, range.first);
    *count = word(form->unit, range.count);
    return count_fits(shape, range);
  }
  ptrdiff_t position = find_subscript(form->roots, form->parameters, root, shape);
  if (position < 0) return false;
  *first = LLVMGetParam(form->function, LLVMCountParams(form->function) -
                                            2 * (arrlen(form->parameters->subscripts) - position));
  *count = LLVMGetNextParam(*first);
  return true;
}

// Null unless the twin can check the access by its subscript.
static Value compare_subscript(Form *form, const Access *access) {
  Unit *unit = form->unit;
  Subscript subscript = access->subscript;
  Value first = NULL;
  Value count = NULL;
  if (form->kind != FORM_TWIN || !subscript.shape.width || !find_legal_indices(form, access, &first, &count))
    return NULL;
  Type type = subscript.index ? unit->i32 : unit->i64;
  Value index =
      subscript.index ? subscript.index : build_displacement(form, access->marker, access->object.root);
  build_before(unit, access->marker);
  index = LLVMBuildIntCast2(unit->builder, index, type, subscript.shape.index == INDEX_SIGNED_32, "");
  return below(unit, minus(unit, index, LLVMBuildTrunc(unit->builder, first, type, "")),
               LLVMBuildTrunc(unit->builder, count, type, ""));
}

static Value compare_object(Form *form, const Access *access, Placement placement) {
  Unit *unit = form->unit;
  Value passes = compare_subscript(form, access);
  if (passes) return passes;
  passes =
      is_checked_here(&access->object) ? build_fits(form, access, placement) : LLVMConstAllOnes(unit->i1);
  if (!is_checked_here(&access->alignment)) return passes;
  return both(unit, passes,
              is_zero(unit, both(unit, placement.low_bits, word(unit, access->shape.alignment - 1))));
}

static uint32_t site_flags(Form *form, const Access *access) {
  uint32_t source = SITE_FROM_ARGUMENT | SITE_FROM_MEMORY;
  FOR_EACH(root, all_roots(form->roots, access->marker))
    if (root_kind(form->roots, *root) != ROOT_ARGUMENT)
      source &= LLVMIsALoadInst(*root) ? SITE_FROM_MEMORY : 0;
  return access->shape.flags | source | (form->kind == FORM_TWIN ? SITE_IN_TWIN : 0) |
         (is_kernel(form->function) ? 0 : SITE_IN_CALLEE);
}

static SiteDescription describe(Form *form, const Access *access, Value root) {
  int64_t width = 0;
  SiteDescription site = {LLVMInstructionGetDebugLoc(access->marker),
                          NULL,
                          access->shape.alignment,
                          site_flags(form, access),
                          access->position,
                          constant_value(access->shape.width, &width) && width == (uint32_t)width ? width
                                                                                                  : 0};
  if (root && is_member_marker(root))
    site.variable = member_name(root), site.alignment = 1;
  else if (root)
    site.variable = variable_name(form->unit, unmapped(root));
  if (root && root_kind(form->roots, root) == ROOT_CONSTANT) site.flags |= SITE_CONSTANT_ADDRESS;
  return site;
}

// `passed` is whether the parts before this one have, or null if there are none.
static void add_to_question(Form *form, const Access *access, Value root, Placement placement, Value passed,
                            Value question[QUESTION_FIELDS]) {
  Unit *unit = form->unit;
  SiteDescription site = describe(form, access, root);
  Value unneeded = LLVMGetUndef(unit->i64);
  placement.is_guess &= !form->outlines_checks;
  Value own[QUESTION_FIELDS] = {placement.address,
                                placement.bounds.origin,
                                site_pointer(form, site),
                                site.width ? unneeded : access->shape.width,
                                placement.is_guess ? unneeded : placement.bounds.base,
                                placement.is_guess ? unneeded : placement.bounds.size};
  for (int i = 0; i < QUESTION_FIELDS; ++i)
    question[i] = passed && question[i] != own[i] ? choose(unit, passed, own[i], question[i]) : own[i];
}

// The question gives only an offset, since an address would keep the variable in memory.
static Value compare_lifetime(Form *form, const Access *access, Value *question) {
  Unit *unit = form->unit;
  Placement placement = place_access(form, access->marker, access->object.root);
  placement.address = placement.offset;
  placement.bounds.base = word(unit, 0);
  placement.bounds.origin = word(unit, origin_tag(OBJECT_OUT_OF_SCOPE, SPACE_LOCAL));
  add_to_question(form, access, access->object.root, placement, NULL, question);
  return LLVMBuildNot(unit->builder, access->condition, "");
}

// `question` may be null, except for a lifetime.
static Value compare(Form *form, const Access *access, Value *question) {
  if (access->object.property == PROPERTY_LIFETIME) return compare_lifetime(form, access, question);
  Unit *unit = form->unit;
  Value passes = NULL;
  if (is_checked_here(&access->object) || is_checked_here(&access->alignment)) {
    Placement placement = place_access(form, access->marker, access->object.root);
    if (question) add_to_question(form, access, access->object.root, placement, NULL, question);
    passes = compare_object(form, access, placement);
  }
  for (const Check *member = access->members; member < access->members + MEMBER_NESTING_LIMIT; ++member) {
    if (!is_checked_here(member)) continue;
    Placement placement = place_access(form, access->marker, member->root);
    if (question) add_to_question(form, access, member->root, placement, passes, question);
    Value fits = build_fits(form, access, placement);
    passes = passes ? both(unit, passes, fits) : fits;
  }
  if (access->condition) passes = choose(unit, access->condition, passes, LLVMConstAllOnes(unit->i1));
  return LLVMIsConstant(access->shape.width) ? passes
                                             : either(unit, passes, is_zero(unit, access->shape.width));
}

Value build_condition(Form *form, const Access *access) { return compare(form, access, NULL); }

Comparison build_comparison(Form *form, const Access *access) {
  Value question[QUESTION_FIELDS];
  Value passes = compare(form, access, question);
  return (Comparison){
      .access = access, .passes = passes, .question = build_question_marker(form->unit, question)};
}
