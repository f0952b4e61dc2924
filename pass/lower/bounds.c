#include "bounds.h"

#include "lookups.h"
#include "normalize/pointers.h"
#include "symbolic/symbols.h"
#include "symbolic/translation.h"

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

static bool is_in_place(Emitter *emitter, Value root) {
  RootKind kind = root_kind(emitter->analysis->roots, root);
  return kind == ROOT_VARIABLE || kind == ROOT_MEMBER || kind == ROOT_DYNAMIC_SHARED;
}

static Value first_extra_parameter(const Emitter *emitter) {
  return LLVMGetParam(emitter->function,
                      LLVMCountParams(emitter->function) - extra_parameter_count(emitter->interface));
}

// The first of the twin's three parameters for this root, or null.
static Value passed_parameter(Emitter *emitter, Value root) {
  const Interface *interface = emitter->interface;
  ptrdiff_t position = interface ? find_root(emitter->analysis, interface, root) : -1;
  if (position < 0 || !interface->roots[position].passes_bounds) return NULL;
  unsigned index = parameter_index(first_extra_parameter(emitter)) + interface->passes_table;
  while (position--) index += interface->roots[position].passes_bounds * sizeof(Bounds) / sizeof(uint64_t);
  return LLVMGetParam(emitter->function, index);
}

bool bounds_are_final(Emitter *emitter, Value pointer) {
  Value *roots = roots_of(pointer, false);
  bool is_final = true;
  FOR_EACH(root, roots)
    is_final &= is_in_place(emitter, *root) ? !memo_has(&emitter->out_of_scope, KEY(*root))
                                            : passed_parameter(emitter, *root) != NULL;
  arrfree(roots);
  return is_final;
}

static Value table_of(Emitter *emitter) {
  Unit *unit = emitter->unit;
  if (emitter->table) return emitter->table;
  build_at_entry(unit, emitter->function);
  if (!emitter->interface || !emitter->interface->passes_table)
    return emitter->table = build_call(unit, unit->i64, "__gpubounds_table", NULL, 0);
  CALL(unit, NULL, "llvm.assume", is_nonzero(unit, first_extra_parameter(emitter)));
  return emitter->table = first_extra_parameter(emitter);
}

// Whether `root` was read through a pointer of its own kind, as a list's next node is.
static bool is_link(Value root) {
  Value *parents = LLVMIsALoadInst(root) ? roots_of(operand(root, 0), false) : NULL;
  bool found = false;
  FOR_EACH(parent, parents) found |= *parent == root;
  arrfree(parents);
  return found;
}

// Whether each iteration takes `root` from another place in an argument: an array of blocks, most often.
static bool is_from_array(Analysis *analysis, Value root, const Loop *loop) {
  Value array = LLVMIsALoadInst(root) ? single_root(analysis->roots, operand(root, 0)) : NULL;
  return array && root_kind(analysis->roots, array) == ROOT_ARGUMENT &&
         varies_in(analysis, poly_of(analysis, operand(root, 0)), loop);
}

static BoundsValues look_up(Emitter *emitter, Value root) {
  Unit *unit = emitter->unit;
  const Loop *loop = LLVMIsAInstruction(root) ? shim_loop_of(emitter->analysis->flow, block_of(root)) : NULL;
  BoundsValues likely = is_link(root) ? bounds_of(emitter, operand(root, 0), root) : (BoundsValues){0};
  const BoundsValues *known = memo_get(&emitter->bounds, KEY(root));
  if (known) return *known;

  Value nothing = build_guess(unit, word(unit, 0), word(unit, 0));
  Value last = build_variable(unit, emitter->function, LLVMTypeOf(nothing));
  Value table = table_of(emitter);
  bool is_remembered = !likely.base && loop && emitter->remembered_lookups++ < REMEMBERED_LOOKUP_LIMIT;
  build_after(unit, LLVMIsAInstruction(root) && !is_remembered ? root : table);
  Value seeding = store(unit, likely.base ? build_guess(unit, likely.base, likely.size) : nothing, last);
  build_after(unit, is_remembered ? root : seeding);
  Value address = build_address(unit, root);
  Expectation expectation =
      is_remembered && !is_from_array(emitter->analysis, root, loop) ? EXPECTS_LAST : EXPECTS_START;
  return bounds_from_guess(
      unit, build_lookup(emitter, address, last, likely.base ? EXPECTS_LINK : expectation), address);
}

static void remember(Emitter *emitter, Value pointer, BoundsValues bounds) {
  memo_set(&emitter->bounds, KEY(pointer), algebra_keep(&emitter->analysis->algebra, &bounds, sizeof bounds));
}

static BoundsValues merge_at_phi(Emitter *emitter, Value phi) {
  Unit *unit = emitter->unit;
  build_before(unit, phi);
  BoundsValues merged = {LLVMBuildPhi(unit->builder, unit->i64, ""),
                         LLVMBuildPhi(unit->builder, unit->i64, ""),
                         LLVMBuildPhi(unit->builder, unit->i64, "")};
  remember(emitter, phi, merged);
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    BasicBlock from = LLVMGetIncomingBlock(phi, i);
    unsigned first = 0; // A switch can enter twice from one block, and must then bring the same values.
    while (LLVMGetIncomingBlock(phi, first) != from) ++first;
    BoundsValues incoming =
        first == i ? bounds_of(emitter, LLVMGetIncomingValue(phi, i), LLVMGetBasicBlockTerminator(from))
                   : (BoundsValues){operand(merged.base, first), operand(merged.size, first),
                                    operand(merged.origin, first)};
    LLVMAddIncoming(merged.base, &incoming.base, &from, 1);
    LLVMAddIncoming(merged.size, &incoming.size, &from, 1);
    LLVMAddIncoming(merged.origin, &incoming.origin, &from, 1);
  }
  return merged;
}

static BoundsValues merge_at_select(Emitter *emitter, Value select) {
  Unit *unit = emitter->unit;
  BoundsValues a = bounds_of(emitter, operand(select, 1), select);
  BoundsValues b = bounds_of(emitter, operand(select, 2), select);
  Value condition = operand(select, 0);
  build_before(unit, select);
  return (BoundsValues){choose(unit, condition, a.base, b.base), choose(unit, condition, a.size, b.size),
                        choose(unit, condition, a.origin, b.origin)};
}

static BoundsValues bounds_in_place(Emitter *emitter, Value root, Space space) {
  Unit *unit = emitter->unit;
  Value base = build_address(unit, root);
  // No access passes a size of zero, so each one asks the scope whether the variable still lives.
  if (memo_has(&emitter->out_of_scope, KEY(root))) return (BoundsValues){base, word(unit, 0), base};
  return (BoundsValues){base, build_variable_size(unit, root),
                        word(unit, origin_tag(variable_kind(root), space))};
}

BoundsValues bounds_of(Emitter *emitter, Value pointer, Value position) {
  Unit *unit = emitter->unit;
  Value root = single_root(emitter->analysis->roots, pointer);
  while (derived_from(pointer)) pointer = derived_from(pointer);
  if (root) pointer = root;
  const BoundsValues *known = memo_get(&emitter->bounds, KEY(pointer));
  if (known) return *known;
  if (LLVMIsUndef(pointer) || LLVMIsAConstantPointerNull(pointer))
    return (BoundsValues){word(unit, 0), word(unit, 0), word(unit, 0)};
  build_before(unit, position);
  if (root && is_in_place(emitter, root)) return bounds_in_place(emitter, root, variable_space(root));
  Value parameter = root ? passed_parameter(emitter, root) : NULL;
  if (parameter)
    return (BoundsValues){parameter, LLVMGetNextParam(parameter),
                          LLVMGetNextParam(LLVMGetNextParam(parameter))};

  BoundsValues bounds = root                      ? look_up(emitter, root)
                        : LLVMIsAPHINode(pointer) ? merge_at_phi(emitter, pointer)
                                                  : merge_at_select(emitter, pointer);
  remember(emitter, pointer, bounds);
  return bounds;
}

// Sums the indices back to `stop` or a merge. With no addresses in it, the optimiser can fold a check
// on a local array, and then keep the array in registers.
static Value sum_displacements(Unit *unit, Value *pointer, Value stop) {
  Value total = word(unit, 0);
  for (; *pointer != stop && derived_from(*pointer); *pointer = derived_from(*pointer)) {
    GepTerm *terms = opcode_of(*pointer) == LLVMGetElementPtr ? gep_terms(unit->layout, *pointer) : NULL;
    FOR_EACH(term, terms) {
      Value index = term->index ? LLVMBuildIntCast2(unit->builder, term->index, unit->i64, true, "") : NULL;
      total = plus(unit, total,
                   index ? LLVMBuildMul(unit->builder, index, word(unit, term->stride), "")
                         : word(unit, term->constant));
    }
    arrfree(terms);
  }
  return total;
}

Value build_displacement(Unit *unit, Value pointer, Value root) {
  Value displacement = sum_displacements(unit, &pointer, root);
  return pointer == root
             ? displacement
             : plus(unit, minus(unit, build_address(unit, pointer), build_address(unit, root)), displacement);
}

Placement place_access(Emitter *emitter, Value marker, Value root) {
  Unit *unit = emitter->unit;
  Value object = single_root(emitter->analysis->roots, marker);
  bool in_place = root && is_in_place(emitter, root);
  build_before(unit, marker);
  Placement placement = {
      .bounds = in_place ? bounds_in_place(emitter, root, object ? variable_space(object) : SPACE_GLOBAL)
                         : bounds_of(emitter, marker, marker)};
  build_before(unit, marker);
  Value start = marker;
  Value displacement = sum_displacements(unit, &start, root);
  if (in_place && start == root)
    placement.offset = displacement;
  else
    placement.offset =
        plus(unit, minus(unit, build_address(unit, start), placement.bounds.base), displacement);
  placement.low_bits = in_place ? placement.offset : plus(unit, build_address(unit, start), displacement);
  // Taking a parameter's address would copy it to local memory.
  if (in_place && object && by_value_type(object)) placement.bounds.base = word(unit, 0);
  return placement;
}
