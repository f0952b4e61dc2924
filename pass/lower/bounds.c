#include "bounds.h"

#include "ir/loops.h"
#include "lookups.h"
#include "normalize/invariance.h"
#include "normalize/pointers.h"

#include <stdlib.h>

enum { REMEMBERED_LOOKUP_LIMIT = 6 }; // Each holds four registers for as long as its loop runs.

ObjectKind variable_kind(Value root) {
  if (is_member_marker(root)) return OBJECT_MEMBER;
  if (is_dynamic_shared(root)) return OBJECT_DYNAMIC_SHARED;
  return LLVMIsAArgument(root) ? OBJECT_PARAMETER : OBJECT_VARIABLE;
}

Space variable_space(Value root) {
  root = unmapped(root);
  if (!LLVMIsAGlobalVariable(root))
    return LLVMIsAAllocaInst(root) || by_value_type(root) ? SPACE_LOCAL : SPACE_GLOBAL;
  if (address_space(root) == ADDRESS_SPACE_SHARED) return SPACE_SHARED;
  return address_space(root) == ADDRESS_SPACE_CONSTANT ? SPACE_CONSTANT : SPACE_GLOBAL;
}

Value build_variable_size(Unit *unit, Value root) {
  uint64_t size = 0;
  if (is_member_marker(root)) return word(unit, member_size(root));
  if (variable_size(unit, root, &size)) return word(unit, size);
  if (is_dynamic_shared(root))
    return LLVMBuildZExt(unit->builder,
                         build_call(unit, unit->i32, "llvm.nvvm.read.ptx.sreg.dynamic_smem_size", NULL, 0),
                         unit->i64, "");
  return LLVMBuildMul(unit->builder, LLVMBuildZExt(unit->builder, operand(root, 0), unit->i64, ""),
                      word(unit, LLVMABISizeOfType(unit->layout, LLVMGetAllocatedType(root))), "");
}

static bool is_in_place(Form *form, Value root) {
  RootKind kind = root_kind(form->roots, root);
  return kind == ROOT_VARIABLE || kind == ROOT_MEMBER || kind == ROOT_DYNAMIC_SHARED;
}

// The first of the twin's three parameters for this root, or null.
static Value passed_parameter(Form *form, Value root) {
  const Parameters *parameters = form->parameters;
  ptrdiff_t position = parameters ? find_root(form->roots, parameters, root) : -1;
  if (position < 0 || !parameters->roots[position].passes_bounds) return NULL;
  unsigned index =
      parameter_index(first_extra_parameter(form)) + parameters->passes_table + arrlenu(parameters->maps);
  while (position--) index += parameters->roots[position].passes_bounds * sizeof(Bounds) / sizeof(uint64_t);
  return LLVMGetParam(form->function, index);
}

bool is_final(Form *form, const Access *access) {
  if (access->object.property == PROPERTY_LIFETIME) return true;
  if (!is_checked_here(&access->object) && !is_checked_here(&access->alignment)) return true;
  FOR_EACH(root, all_roots(form->roots, access->marker))
    if (!is_in_place(form, *root) && !passed_parameter(form, *root)) return false;
  return true;
}

static bool has_only_guesses(Form *form, Value pointer) {
  FOR_EACH(root, all_roots(form->roots, pointer))
    if (is_in_place(form, *root) || passed_parameter(form, *root)) return false;
  return true;
}

static Value table_of(Form *form) {
  Unit *unit = form->unit;
  if (form->table) return form->table;
  build_at_entry(unit, form->function);
  if (!form->parameters || !form->parameters->passes_table)
    return form->table = build_call(unit, unit->i64, "__gpubounds_table", NULL, 0);
  CALL(unit, NULL, "llvm.assume", is_nonzero(unit, first_extra_parameter(form)));
  return form->table = first_extra_parameter(form);
}

// Whether `root` was read through a pointer of its own kind, as a list's next node is.
static bool is_link(Roots *roots, Value root) {
  FOR_EACH(parent, LLVMIsALoadInst(root) ? all_roots(roots, operand(root, 0)) : NULL)
    if (*parent == root) return true;
  return false;
}

// Whether each iteration takes `root` from another place in an argument: an array of blocks, most often.
static bool is_from_array(Roots *roots, Value root, const Loop *loop) {
  Value array = LLVMIsALoadInst(root) ? single_root(roots, operand(root, 0)) : NULL;
  if (!array || root_kind(roots, array) != ROOT_ARGUMENT) return false;
  Invariance invariance = {.roots = roots, .is_repeatable = is_pure};
  Value *body = instructions_in(loop);
  add_instructions(&invariance, body);
  bool varies = !is_invariant(&invariance, operand(root, 0));
  invariance_destroy(&invariance);
  arrfree(body);
  return varies;
}

static BoundsValues bounds_of(Form *form, Value pointer, Value position);

static BoundsValues look_up(Form *form, Value root) {
  Unit *unit = form->unit;
  const Loop *loop = LLVMIsAInstruction(root) ? shim_loop_of(form->roots->flow, block_of(root)) : NULL;
  BoundsValues likely =
      is_link(form->roots, root) ? bounds_of(form, operand(root, 0), root) : (BoundsValues){0};
  const BoundsValues *known = memo_get(&form->bounds, KEY(root));
  if (known) return *known;

  Value nothing = build_guess(unit, word(unit, 0), word(unit, 0));
  Value last = build_variable(form->function, LLVMTypeOf(nothing));
  Value table = table_of(form);
  bool is_remembered = !likely.base && loop && form->remembered_lookups++ < REMEMBERED_LOOKUP_LIMIT;
  build_after(unit, LLVMIsAInstruction(root) && !is_remembered ? root : table);
  Value seeding = store(unit, likely.base ? build_guess(unit, likely.base, likely.size) : nothing, last);
  build_after(unit, is_remembered ? root : seeding);
  Value address = build_address(unit, root);
  Expectation expectation =
      is_remembered && !is_from_array(form->roots, root, loop) ? EXPECTS_LAST : EXPECTS_START;
  return bounds_from_guess(unit, build_lookup(form, address, last, likely.base ? EXPECTS_LINK : expectation),
                           address);
}

static void remember(Form *form, Value pointer, BoundsValues bounds) {
  BoundsValues *kept = memo_get(&form->bounds, KEY(pointer));
  if (!kept && !(kept = malloc(sizeof *kept))) abort();
  *kept = bounds;
  memo_set(&form->bounds, KEY(pointer), kept);
}

static BoundsValues merge_at_phi(Form *form, Value phi) {
  Unit *unit = form->unit;
  build_before(unit, phi);
  BoundsValues merged = {LLVMBuildPhi(unit->builder, unit->i64, ""),
                         LLVMBuildPhi(unit->builder, unit->i64, ""),
                         LLVMBuildPhi(unit->builder, unit->i64, "")};
  remember(form, phi, merged);
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    BasicBlock from = LLVMGetIncomingBlock(phi, i);
    unsigned first = 0; // A switch can enter twice from one block, and must then bring the same values.
    while (LLVMGetIncomingBlock(phi, first) != from) ++first;
    BoundsValues incoming =
        first == i ? bounds_of(form, LLVMGetIncomingValue(phi, i), LLVMGetBasicBlockTerminator(from))
                   : (BoundsValues){operand(merged.base, first), operand(merged.size, first),
                                    operand(merged.origin, first)};
    LLVMAddIncoming(merged.base, &incoming.base, &from, 1);
    LLVMAddIncoming(merged.size, &incoming.size, &from, 1);
    LLVMAddIncoming(merged.origin, &incoming.origin, &from, 1);
  }
  return merged;
}

static BoundsValues merge_at_select(Form *form, Value select) {
  Unit *unit = form->unit;
  BoundsValues a = bounds_of(form, operand(select, 1), select);
  BoundsValues b = bounds_of(form, operand(select, 2), select);
  Value condition = operand(select, 0);
  build_before(unit, select);
  return (BoundsValues){choose(unit, condition, a.base, b.base), choose(unit, condition, a.size, b.size),
                        choose(unit, condition, a.origin, b.origin)};
}

static BoundsValues bounds_in_place(Form *form, Value root, Space space) {
  Unit *unit = form->unit;
  return (BoundsValues){build_address(unit, root), build_variable_size(unit, root),
                        word(unit, origin_tag(variable_kind(root), space))};
}

// What is not built at the root is built before `position`.
static BoundsValues bounds_of(Form *form, Value pointer, Value position) {
  Unit *unit = form->unit;
  Value root = single_root(form->roots, pointer);
  pointer = root ? root : start_of(form->roots, pointer);
  const BoundsValues *known = memo_get(&form->bounds, KEY(pointer));
  if (known) return *known;
  if (LLVMIsUndef(pointer) || LLVMIsAConstantPointerNull(pointer))
    return (BoundsValues){word(unit, 0), word(unit, 0), word(unit, 0)};
  build_before(unit, position);
  if (root && is_in_place(form, root)) return bounds_in_place(form, root, variable_space(root));
  Value parameter = root ? passed_parameter(form, root) : NULL;
  if (parameter)
    return (BoundsValues){parameter, LLVMGetNextParam(parameter),
                          LLVMGetNextParam(LLVMGetNextParam(parameter))};

  BoundsValues bounds = root                      ? look_up(form, root)
                        : LLVMIsAPHINode(pointer) ? merge_at_phi(form, pointer)
                                                  : merge_at_select(form, pointer);
  remember(form, pointer, bounds);
  return bounds;
}

static Value build_step(Unit *unit, Value total, Value gep) {
  GepTerm *terms = gep_terms(unit->layout, gep);
  if (LLVMIsAInstruction(gep)) build_before(unit, gep);
  FOR_EACH(term, terms) {
    Value index = term->index ? LLVMBuildIntCast2(unit->builder, term->index, unit->i64, true, "") : NULL;
    Value step =
        index ? LLVMBuildMul(unit->builder, index, word(unit, term->stride), "") : word(unit, term->constant);
    total = LLVMIsNull(total) ? step : plus(unit, total, step);
  }
  arrfree(terms);
  return total;
}

// Sums the indices back to `root` or a merge, and leaves that in `*start`. With no addresses in the sum, the
// optimiser can fold a check on a local array, and then keep the array in registers.
static Value sum_displacements(Form *form, Value pointer, Value root, Value *start) {
  Value *steps = NULL;
  for (; pointer != root && derived_from(pointer) && !memo_has(&form->displacements, KEY(pointer, root));
       pointer = derived_from(pointer))
    arrput(steps, pointer);
  Value total = memo_get(&form->displacements, KEY(pointer, root));
  *start = total ? memo_get(&form->displacements, KEY(pointer, root, true)) : pointer;
  if (!total) total = word(form->unit, 0);
  while (arrlen(steps)) {
    Value step = arrpop(steps);
    if (opcode_of(step) == LLVMGetElementPtr) total = build_step(form->unit, total, step);
    memo_set(&form->displacements, KEY(step, root), total);
    memo_set(&form->displacements, KEY(step, root, true), *start);
  }
  arrfree(steps);
  return total;
}

Value build_displacement(Form *form, Value pointer, Value root) {
  Unit *unit = form->unit;
  Value start = NULL;
  Value displacement = sum_displacements(form, pointer, root, &start);
  build_before(unit, pointer);
  return start == root
             ? displacement
             : plus(unit, minus(unit, build_address(unit, start), build_address(unit, root)), displacement);
}

Placement place_access(Form *form, Value marker, Value root) {
  Unit *unit = form->unit;
  Value object = single_root(form->roots, marker);
  bool in_place = root && is_in_place(form, root);
  Value start = NULL;
  // Inline PTX has its address in a register anyway, and a second sum would take more.
  bool is_at_hand = LLVMGetFirstUse(marker) && is_outcome(LLVMGetUser(LLVMGetFirstUse(marker))) &&
                    !(object && by_value_type(object));
  Value displacement = is_at_hand ? word(unit, 0) : sum_displacements(form, marker, root, &start);
  if (is_at_hand) start = operand(marker, 0);
  build_before(unit, marker);
  Placement placement = {
      .bounds = in_place ? bounds_in_place(form, root, object ? variable_space(object) : SPACE_GLOBAL)
                         : bounds_of(form, marker, marker),
      .is_guess = !in_place && has_only_guesses(form, marker)};
  build_before(unit, marker);
  Value from = build_address(unit, start);
  placement.offset = in_place && start == root
                         ? displacement
                         : plus(unit, minus(unit, from, placement.bounds.base), displacement);
  placement.address = plus(unit, from, displacement);
  if (is_at_hand && in_place && address_space(marker) == ADDRESS_SPACE_SHARED) {
    Value base = LLVMBuildPointerCast(unit->builder, root, LLVMTypeOf(marker), "");
    placement.offset = LLVMBuildSExt(unit->builder,
                                     minus(unit, LLVMBuildPtrToInt(unit->builder, start, unit->i32, ""),
                                           LLVMBuildPtrToInt(unit->builder, base, unit->i32, "")),
                                     unit->i64, "");
    placement.address = plus(unit, placement.bounds.base, placement.offset);
  }
  placement.low_bits = in_place ? placement.offset : placement.address;
  // Taking a parameter's address would copy it to local memory.
  if (in_place && object && by_value_type(object))
    placement.bounds.base = word(unit, 0), placement.address = placement.offset;
  return placement;
}
