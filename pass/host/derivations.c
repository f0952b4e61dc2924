#include "derivations.h"

#include "common/object.h"
#include "ir/build.h"
#include "normalize/pointers.h"
#include "normalize/roots.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DERIVE_FUNCTION "__gpubounds_derive"

typedef struct {
  Value user, base, pointer;
  bool may_be_distance;
} Derivation;

static bool lets_out(Value user, unsigned index) {
  if (LLVMIsAStoreInst(user) || LLVMIsAReturnInst(user)) return index == 0;
  if (LLVMIsAInsertValueInst(user) || LLVMIsAInsertElementInst(user)) return index == 1;
  if (!LLVMIsACallInst(user) && !LLVMIsAInvokeInst(user)) return false;
  return index < LLVMGetNumArgOperands(user) && shim_may_capture(user, index) &&
         !LLVMGetIntrinsicID(LLVMGetCalledValue(user));
}

// A kernel's arguments go through its stub, or else into variables.
static bool may_lead_to_launch(Value user) {
  return LLVMIsAStoreInst(user) ? LLVMIsAAllocaInst(operand(user, 1)) != NULL
                                : strstr(callee_name(user), "__device_stub__") != NULL;
}

// Most such pointers are the fields of the host's own objects.
static bool is_near(const Unit *unit, Value pointer, Value base) {
  int64_t offset = 0;
  return strip_constant_offset(unit, pointer, &offset) == base && offset >= 0 && offset <= DISPLACEMENT_LIMIT;
}

// A pointer that a loop advances goes back to where it started.
static Value base_of(Value pointer, const Flow *flow, Memo *bases) {
  while (derived_from(pointer)) pointer = derived_from(pointer);
  if (!LLVMIsAPHINode(pointer)) return pointer;
  if (!memo_has(bases, KEY(pointer))) {
    Value *roots = roots_of(pointer);
    Value root = arrlen(roots) == 1 ? roots[0] : pointer;
    bool is_at_hand =
        !LLVMIsAInstruction(root) || (!LLVMIsAInvokeInst(root) && block_of(root) != block_of(pointer) &&
                                      shim_dominates(flow, block_of(root), block_of(pointer)));
    memo_set(bases, KEY(pointer), is_at_hand ? root : pointer);
    arrfree(roots);
  }
  return memo_get(bases, KEY(pointer));
}

// Unlike any other 64-bit term, these cannot be an address or the distance between two blocks.
static bool is_offset(Value term) {
  LLVMOpcode opcode = opcode_of(term);
  return LLVMIsAConstantInt(term) || opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMSExt ||
         opcode == LLVMZExt;
}

// The base stays the pointer itself if the integer is no sum, or adds only a small constant.
static void follow_sum(Derivation *found, Value sum) {
  Value base = sum;
  int64_t step = 0;
  if (opcode_of(sum) == LLVMAdd && constant_value(operand(sum, 1), &step) &&
      llabs(step) <= DISPLACEMENT_LIMIT && opcode_of(operand(sum, 0)) != LLVMAdd)
    return;
  while (!found->may_be_distance &&
         (opcode_of(base) == LLVMAdd || (opcode_of(base) == LLVMSub && is_offset(operand(base, 1))))) {
    unsigned side = opcode_of(base) == LLVMAdd &&
                    (is_offset(operand(base, 0)) || opcode_of(operand(base, 1)) == LLVMPtrToInt);
    found->may_be_distance = !is_offset(operand(base, !side));
    base = operand(base, side);
  }
  if (base != sum && !is_offset(base)) found->base = base;
}

typedef struct {
  const Unit *unit;
  bool follows_integers; // The driver's interface has integers for pointers.
  Flow *flow;
  Memo bases;
} Search;

// If there is none, the base is the pointer itself.
static Derivation derivation_of(Search *search, Value user, Value pointer) {
  Derivation found = {user, pointer, pointer, false};
  Value number = LLVMIsAIntToPtrInst(pointer) ? operand(pointer, 0) : pointer;
  if (LLVMTypeOf(number) == search->unit->i64 && (search->follows_integers || number != pointer)) {
    follow_sum(&found, number);
  } else if (LLVMTypeOf(pointer) == search->unit->pointer) {
    Value base = base_of(pointer, search->flow, &search->bases);
    if (!LLVMIsAAllocaInst(base) && !LLVMIsConstant(base) &&
        (!is_near(search->unit, pointer, base) || may_lead_to_launch(user)))
      found.base = base;
  }
  return found;
}

static Derivation *find_derivations(Search search, Value function) {
  Derivation *found = NULL;
  Memo seen = NULL;
  search.flow = shim_flow_create(function);
  FOR_INSTRUCTIONS(user, function)
    for (int i = 0; i < LLVMGetNumOperands(user); ++i) {
      Value pointer = operand(user, i);
      if (!LLVMIsAInstruction(pointer) || !lets_out(user, i)) continue;
      Derivation derivation = derivation_of(&search, user, pointer);
      if (derivation.base != pointer && memo_add(&seen, KEY(pointer, block_of(user))))
        arrput(found, derivation);
    }
  shim_flow_destroy(search.flow);
  hmfree(search.bases);
  hmfree(seen);
  return found;
}

static bool calls_driver(const Unit *unit) {
  FOR_FUNCTIONS(function, unit->module) {
    const char *name = name_of(function);
    if (LLVMIsDeclaration(function) && starts_with(name, "cu") && isupper((unsigned char)name[2]))
      return true;
  }
  return false;
}

static Value as_number(Unit *unit, Value value) {
  return is_pointer(value) ? build_address(unit, value) : value;
}

void announce_derivations(Unit *unit) {
  if (!LLVMGetNamedFunction(unit->module, DERIVE_FUNCTION)) return; // The file has no CUDA in it.
  Search search = {.unit = unit, .follows_integers = calls_driver(unit)};
  FOR_FUNCTIONS(function, unit->module) {
    if (LLVMIsDeclaration(function) || starts_with(name_of(function), "__gpubounds_")) continue;
    Derivation *derivations = find_derivations(search, function);
    FOR_EACH(each, derivations) {
      build_before(unit, each->user);
      Value place = LLVMIsAStoreInst(each->user) ? operand(each->user, 1) : NULL;
      bool may_be_shared = place && !LLVMIsAAllocaInst(place) && !address_space(place);
      shim_inline_call(CALL(unit, NULL, DERIVE_FUNCTION, as_number(unit, each->base),
                            as_number(unit, each->pointer), int32(unit, each->may_be_distance),
                            may_be_shared ? build_address(unit, place) : word(unit, 0)));
    }
    arrfree(derivations);
  }
}
