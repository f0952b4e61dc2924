#include "field_splitting.h"

#include "ir/build.h"
#include "markers.h"
#include "pointers.h"
#include "simplify.h"

// Bytes of the variable that one instruction may touch.
typedef struct {
  Value instruction; // A load, a store or a copy at a known place; null for anything else.
  int64_t start, end;
  bool is_target;
} Touch;

static bool escapes(Value pointer) {
  FOR_USES(use, pointer) {
    Value user = LLVMGetUser(use);
    bool is_access = LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) ||
                     (LLVMIsAStoreInst(user) && operand(user, 0) != pointer);
    if (derived_from(user) == pointer ? escapes(user) : !is_access && !LLVMIsAICmpInst(user)) return true;
  }
  return false;
}

static Type accessed_type(Value access) {
  return LLVMTypeOf(LLVMIsALoadInst(access) ? access : operand(access, 0));
}

// Where the array field that holds `offset` starts, or zero if no such field does.
static int64_t array_start(const Unit *unit, Type type, int64_t offset) {
  int64_t start = 0;
  while (LLVMGetTypeKind(type) == LLVMStructTypeKind && offset >= start &&
         offset - start < (int64_t)LLVMABISizeOfType(unit->layout, type)) {
    unsigned field = LLVMElementAtOffset(unit->layout, type, offset - start);
    start += (int64_t)LLVMOffsetOfElement(unit->layout, type, field);
    type = LLVMStructGetTypeAtIndex(type, field);
  }
  return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? start : 0;
}

// `end` is that of the member array that `pointer` is in: a check keeps an index there. A trailing array has
// no end. Returns false if the address escapes.
static bool collect_touches(const Unit *unit, Type type, Value pointer, int64_t offset, int64_t end,
                            Touch **touches) {
  FOR_USES(use, pointer) {
    Value user = LLVMGetUser(use);
    int64_t amount = 0;
    bool is_gep = opcode_of(user) == LLVMGetElementPtr;
    if (is_lifetime_marker(user)) continue;
    if (is_member_marker(user)) {
      if (!collect_touches(unit, type, user, offset, offset + (int64_t)member_size(user), touches))
        return false;
    } else if (is_gep && gep_constant_offset(unit->layout, user, &amount)) {
      if (!collect_touches(unit, type, user, offset + amount, end, touches)) return false;
    } else if (is_gep || is_access_marker(user)) {
      if (escapes(user)) return false;
      arrput(*touches, ((Touch){NULL, array_start(unit, type, offset), end, false}));
    } else if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && operand(user, 0) != pointer)) {
      arrput(*touches,
             ((Touch){LLVMGetVolatile(user) ? NULL : user, offset,
                      offset + (int64_t)LLVMStoreSizeOfType(unit->layout, accessed_type(user)), false}));
    } else if (LLVMIsAMemIntrinsic(user) && constant_value(operand(user, 2), &amount)) {
      bool is_target = LLVMGetOperandUse(user, 0) == use;
      bool is_plain = LLVMIsAMemCpyInst(user) && !(is_target && is_access_marker(operand(user, 1)));
      arrput(*touches, ((Touch){is_plain ? user : NULL, offset, offset + amount, is_target}));
    } else {
      return false;
    }
  }
  return true;
}

static bool overlaps(const Touch *a, const Touch *b) { return a->start < b->end && b->start < a->end; }

static bool can_separate(const Touch *touches, const Touch *field) {
  FOR_EACH(touch, touches) {
    if (!overlaps(touch, field)) continue;
    bool is_same = touch->start == field->start && touch->end == field->end;
    if (!touch->instruction ||
        !(LLVMIsAMemCpyInst(touch->instruction) ? touch->start <= field->start && field->end <= touch->end
                                                : is_same))
      return false;
  }
  return true;
}

static void build_field_copy(Unit *unit, Type type, Value to, Value from) {
  Value value = load(unit, type, from);
  LLVMSetAlignment(value, 1);
  LLVMSetAlignment(store(unit, value, to), 1);
}

// Copies of the whole struct still go through its old place. The field's value joins them on the way.
static void separate(Unit *unit, Value variable, Touch *touches, Touch field) {
  Type type = accessed_type(field.instruction);
  Value own = build_variable(function_of(variable), type);
  FOR_EACH(touch, touches) {
    Value instruction = touch->instruction;
    if (!overlaps(touch, &field)) continue;
    build_before(unit, instruction);
    if (!LLVMIsAMemCpyInst(instruction)) {
      LLVMSetOperand(instruction, LLVMIsAStoreInst(instruction) != NULL, own);
      touch->instruction = NULL;
    } else if (touch->is_target) {
      build_field_copy(unit, type, own,
                       build_byte_offset(unit, operand(instruction, 1), field.start - touch->start));
    } else {
      build_field_copy(unit, type, build_byte_offset(unit, variable, field.start), own);
    }
  }
}

static bool separate_fields(Unit *unit, Value function) {
  bool changed = false;
  for (Value variable = first_instruction(function); LLVMIsAAllocaInst(variable);
       variable = LLVMGetNextInstruction(variable)) {
    Touch *touches = NULL;
    bool is_struct = LLVMGetTypeKind(LLVMGetAllocatedType(variable)) == LLVMStructTypeKind;
    if (is_struct && !collect_touches(unit, LLVMGetAllocatedType(variable), variable, 0, INT64_MAX, &touches))
      arrfree(touches);
    FOR_EACH(field, touches) {
      Value access = field->instruction;
      if (!access || !LLVMIsALoadInst(access) || (!is_pointer(access) && !is_integer(access)) ||
          !can_separate(touches, field))
        continue;
      separate(unit, variable, touches, *field);
      changed = true;
    }
    arrfree(touches);
  }
  return changed;
}

// A struct that holds the address of another has to come apart first.
void split_fields(Unit *unit, Value kernel) {
  enum { ROUND_LIMIT = 6 };
  for (int round = 0; round < ROUND_LIMIT && separate_fields(unit, kernel); ++round) simplify(unit, kernel);
}
