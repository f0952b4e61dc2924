#include "subword_atomics.h"

#include "common/site.h"
#include "ir/build.h"
#include "markers.h"
#include "pointers.h"
#include "roundings.h"

#include <limits.h>

enum { WIDEST_WORD = 16, DEPTH_LIMIT = 8 };

// `(source & mask) >> shift`
typedef struct {
  Value source;
  uint64_t mask;
  unsigned shift;
} Bits;

// The address of a word is that of `element`, a pointer or an integer, without the bits in `cleared`.
typedef struct {
  Value element;
  uint64_t cleared;
} Word;

static bool is_resizing(Value value) {
  return opcode_of(value) == LLVMTrunc || opcode_of(value) == LLVMZExt || opcode_of(value) == LLVMSExt;
}

// What an address was before its conversions between pointers and integers.
static Value unconverted(Value address) {
  while (is_resizing(address) || opcode_of(address) == LLVMPtrToInt) address = operand(address, 0);
  return address;
}

static unsigned width_of(Value integer) { return LLVMGetIntTypeWidth(LLVMTypeOf(integer)); }

// Whether a conversion keeps the few low bits that can select a byte of a word, and adds none.
static bool keeps_low_bits(Value value) {
  return opcode_of(value) == LLVMZExt ||
         (is_resizing(value) && width_of(value) >= CHAR_BIT && width_of(operand(value, 0)) >= CHAR_BIT);
}

static Bits bits_in(Value value, int depth);

// The one bit that is set if `condition` is `outcome`, moved to the lowest place.
static Bits tested_bit(Value condition, bool outcome, int depth) {
  if (!LLVMIsAICmpInst(condition) || !is_integer(operand(condition, 0)) ||
      !LLVMIsNull(operand(condition, 1)) ||
      LLVMGetICmpPredicate(condition) != (outcome ? LLVMIntNE : LLVMIntEQ))
    return (Bits){0};
  Bits bits = bits_in(operand(condition, 0), depth + 1);
  return bits.mask < WIDEST_WORD && is_power_of_two((int64_t)bits.mask)
             ? (Bits){bits.source, bits.mask, __builtin_ctzll(bits.mask)}
             : (Bits){0};
}

// `x & 2 ? 2 : 0`
static Bits chosen_bit(Value select, int depth) {
  int side = LLVMIsNull(operand(select, 2)) ? 1 : 2;
  int64_t amount = 0;
  Bits bit = tested_bit(operand(select, 0), side == 1, depth);
  if (!LLVMIsNull(operand(select, 3 - side)) || !constant_value(operand(select, side), &amount) ||
      !is_power_of_two(amount) || (uint64_t)amount > bit.mask)
    return (Bits){0};
  return (Bits){bit.source, bit.mask, bit.shift - __builtin_ctzll(amount)};
}

static Bits bits_in(Value value, int depth) {
  Bits whole = {unconverted(value), UINT64_MAX, 0};
  while (keeps_low_bits(value)) value = operand(value, 0);
  if (depth >= DEPTH_LIMIT) return whole;
  if (LLVMIsAICmpInst(value)) return tested_bit(value, true, depth);
  if (LLVMIsASelectInst(value) && LLVMIsAConstantInt(operand(value, 1))) return chosen_bit(value, depth);
  int64_t amount = 0;
  if (!LLVMIsABinaryOperator(value) || !constant_value(operand(value, 1), &amount) || amount <= 0 ||
      amount > WIDEST_WORD)
    return whole;
  LLVMOpcode opcode = opcode_of(value);
  bool is_shift = opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMShl;
  // A narrowed address can be negative.
  if ((opcode == LLVMSRem || opcode == LLVMSDiv) && width_of(value) < 64) return whole;
  if (!is_shift && opcode != LLVMAnd && !is_power_of_two(amount)) return whole;
  unsigned places = is_shift ? amount : __builtin_ctzll(amount);
  Bits bits = bits_in(operand(value, 0), depth + 1);
  if (bits.shift + places >= 32) return whole;
  switch (opcode) {
  case LLVMAnd: return (Bits){bits.source, bits.mask & amount << bits.shift, bits.shift};
  case LLVMURem:
  case LLVMSRem: return (Bits){bits.source, bits.mask & (amount - 1) << bits.shift, bits.shift};
  case LLVMLShr:
  case LLVMAShr:
  case LLVMUDiv:
  case LLVMSDiv:
    return (Bits){bits.source, bits.mask & UINT64_MAX << (bits.shift + places), bits.shift + places};
  case LLVMShl:
  case LLVMMul: return places <= bits.shift ? (Bits){bits.source, bits.mask, bits.shift - places} : whole;
  default: return whole;
  }
}

// Constants are folded in several ways, and each mention of a member array has a marker of its own.
static bool is_same_address(const Unit *unit, Value a, Value b, int depth) {
  if (a == b) return true;
  if (!is_pointer(a) || !is_pointer(b) || depth == DEPTH_LIMIT) return false;
  int64_t offsets[2] = {0};
  a = strip_fields(unit, a, &offsets[0]);
  b = strip_fields(unit, b, &offsets[1]);
  if (offsets[0] != offsets[1]) return false;
  if (opcode_of(a) != LLVMGetElementPtr || opcode_of(b) != LLVMGetElementPtr) return a == b;
  bool is_same = LLVMGetGEPSourceElementType(a) == LLVMGetGEPSourceElementType(b) &&
                 LLVMGetNumOperands(a) == LLVMGetNumOperands(b);
  for (int i = 0; is_same && i < LLVMGetNumOperands(a); ++i)
    is_same = is_same_address(unit, operand(a, i), operand(b, i), depth + 1);
  return is_same;
}

// `element - count * stride`, if what is taken off is a part of the element's own address.
static Word read_difference(const Unit *unit, Value element, Value count, int64_t stride) {
  Bits bits = bits_in(count, 0);
  bool is_own = bits.source && INT64_C(1) << bits.shift == stride &&
                is_same_address(unit, bits.source, unconverted(element), 0);
  return is_own ? (Word){element, bits.mask} : (Word){0};
}

// `(char *)p - ((size_t)p & 2)`
static Word read_step_back(const Unit *unit, Value gep) {
  if (LLVMGetNumOperands(gep) != 2) return (Word){0};
  Value index = operand(gep, 1);
  if (opcode_of(index) == LLVMSExt) index = operand(index, 0);
  int64_t stride = (int64_t)LLVMABISizeOfType(unit->layout, LLVMGetGEPSourceElementType(gep));
  return is_negation(index) ? read_difference(unit, operand(gep, 0), operand(index, 1), stride) : (Word){0};
}

static bool lies_before(const Unit *unit, Value pointer, Value other, uint64_t distance) {
  int64_t offsets[2] = {0};
  return strip_fields(unit, pointer, &offsets[0]) == strip_fields(unit, other, &offsets[1]) &&
         (uint64_t)offsets[1] - offsets[0] == distance;
}

// `(size_t)p & 2 ? p - 1 : p`
static Word read_choice(const Unit *unit, Value select) {
  for (int side = 1; side <= 2; ++side) {
    Bits bit = tested_bit(operand(select, 0), side == 1, 0);
    Value element = operand(select, 3 - side);
    if (bit.source && is_same_address(unit, bit.source, element, 0) &&
        lies_before(unit, operand(select, side), element, bit.mask))
      return (Word){element, bit.mask};
  }
  return (Word){0};
}

// `(x + 3) & ~3` is the next whole word, and has no element.
static bool rounds_up(Rounding rounding) {
  int64_t total = 0;
  int64_t step = 0;
  Value sum = rounding.source;
  for (int depth = 0; depth < DEPTH_LIMIT && (opcode_of(sum) == LLVMAdd || opcode_of(sum) == LLVMSub) &&
                      constant_value(operand(sum, 1), &step) && (uint64_t)step <= WIDEST_WORD;
       ++depth, sum = operand(sum, 0))
    total += opcode_of(sum) == LLVMAdd ? step : -step;
  return total % 2 && (uint64_t)total == cleared_bits(rounding);
}

// `x & ~3` or `x - (x & 3)`
static Word read_integer(const Unit *unit, Value address, unsigned space) {
  while (space == ADDRESS_SPACE_SHARED && is_resizing(address) && width_of(address) >= 32)
    address = operand(address, 0);
  Rounding rounding = read_rounding(address);
  if (rounding.source)
    return rounds_up(rounding) ? (Word){0} : (Word){rounding.source, cleared_bits(rounding)};
  return opcode_of(address) == LLVMSub || opcode_of(address) == LLVMXor
             ? read_difference(unit, operand(address, 0), operand(address, 1), 1)
             : (Word){0};
}

static bool is_copied(Value marker) {
  FOR_USES(use, marker)
    if (LLVMIsAMemIntrinsic(LLVMGetUser(use))) return true;
  return false;
}

static void check_element(Unit *unit, Value marker) {
  AccessShape shape = access_shape(marker);
  int64_t width = 0;
  int64_t offset = 0;
  if ((shape.flags & (SITE_WRITES | SITE_ATOMIC)) == SITE_WRITES || !constant_value(shape.width, &width) ||
      !is_power_of_two(width) || width > WIDEST_WORD || is_copied(marker))
    return;
  Value pointer = strip_constant_offset(unit, operand(marker, 0), &offset);
  Word whole = {0};
  if (opcode_of(pointer) == LLVMGetElementPtr) whole = read_step_back(unit, pointer);
  if (opcode_of(pointer) == LLVMSelect) whole = read_choice(unit, pointer);
  if (opcode_of(pointer) == LLVMIntToPtr)
    whole = read_integer(unit, operand(pointer, 0), address_space(pointer));
  // The low bits that are not cleared have to be zero already, as they are in an element of this size.
  uint64_t size = whole.cleared & -whole.cleared;
  if (offset || !size || whole.cleared + size != (uint64_t)width) return;

  build_before(unit, marker);
  Value element = is_pointer(whole.element)
                      ? whole.element
                      : LLVMBuildIntToPtr(unit->builder, whole.element, LLVMTypeOf(pointer), "");
  Value checked = build_access_marker(
      unit, element,
      (AccessShape){word(unit, size), size < shape.alignment ? size : shape.alignment, shape.flags});
  // Through an integer, or the optimiser would conclude that a word cannot overlap a smaller variable.
  Value address =
      both(unit, LLVMBuildPtrToInt(unit->builder, checked, unit->i64, ""), word(unit, ~whole.cleared));
  Value rounded = LLVMBuildIntToPtr(unit->builder, address, LLVMTypeOf(pointer), "");
  replace_and_erase(marker, LLVMBuildPointerCast(unit->builder, rounded, LLVMTypeOf(marker), ""));
}

void check_elements_of_words(Unit *unit, Value function) {
  FOR_INSTRUCTIONS(instruction, function)
    if (is_access_marker(instruction)) check_element(unit, instruction);
}
