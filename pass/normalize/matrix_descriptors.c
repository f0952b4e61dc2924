#include "matrix_descriptors.h"

#include "ir/build.h"
#include "markers.h"
#include "pointers.h"
#include "roots.h"

// The address and the strides count units of 16 bytes. A core matrix has eight rows of one unit.
enum { FIELD_BITS = 14, LEADING_FIELD = 16, STRIDE_FIELD = 32, SWIZZLE_FIELD = 62, SWIZZLE_BITS = 2 };
enum { UNIT_BITS = 4, UNIT = 1 << UNIT_BITS, CORE_ROWS = 8, ELEMENT_BYTES = 2, DEPTH_LIMIT = 200 };

typedef struct {
  uint64_t ones, unknown;
} KnownBits;

typedef struct {
  Unit *unit;
  Value variable, start; // The latter is its shared address.
  Memo bits, addresses;
  int depth;
} Reader;

static uint64_t low_mask(unsigned bits) { return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX; }
static unsigned width_in_bits(Value value) { return LLVMGetIntTypeWidth(LLVMTypeOf(value)); }

static bool is_integer_cast(Value value) {
  LLVMOpcode opcode = opcode_of(value);
  return opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt;
}

static bool shifts_by_constant(Value value, int64_t *count) {
  LLVMOpcode opcode = opcode_of(value);
  return (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) &&
         constant_value(operand(value, 1), count) && (uint64_t)*count < width_in_bits(value);
}

static bool is_shared_variable(Value root) {
  return LLVMIsAGlobalVariable(root) && address_space(root) == ADDRESS_SPACE_SHARED;
}

// Null if there is none or several.
static Value find_variable(Value descriptor) {
  Value *pending = NULL;
  Value variable = NULL;
  bool is_unique = true;
  Memo seen = NULL;
  arrput(pending, descriptor);
  while (arrlen(pending)) {
    Value value = arrpop(pending);
    if (!memo_add(&seen, KEY(value))) continue;
    Value *roots = opcode_of(value) == LLVMPtrToInt ? roots_of(operand(value, 0)) : NULL;
    FOR_EACH(root, roots) {
      // Integer addresses are yet to be rebuilt.
      if (opcode_of(*root) == LLVMIntToPtr) {
        arrput(pending, operand(*root, 0));
        continue;
      }
      is_unique &= is_shared_variable(*root) && (!variable || variable == *root);
      variable = *root;
    }
    arrfree(roots);
    if (is_binary(value) || is_integer_cast(value) || is_merge(value))
      for (int i = LLVMIsASelectInst(value) ? 1 : 0; i < LLVMGetNumOperands(value); ++i)
        arrput(pending, operand(value, i));
  }
  arrfree(pending);
  hmfree(seen);
  return is_unique ? variable : NULL;
}

static KnownBits known_bits(Reader *reader, Value value);

// A term that sets no field for certain, or is small and negative, is taken to move only the address. If it
// does more, the other fields grow, so a correct program is checked against less than it reads.
static KnownBits known_bits_of_sum(Value sum, KnownBits a, KnownBits b) {
  uint64_t fields = low_mask(width_in_bits(sum)) & ~low_mask(LEADING_FIELD);
  bool a_is_offset = !(a.ones & fields) || (a.ones & fields) == fields;
  bool b_is_offset = !(b.ones & fields) || (b.ones & fields) == fields;
  if (a_is_offset == b_is_offset && (a_is_offset || (a.unknown | b.unknown) & fields))
    return (KnownBits){0, UINT64_MAX};
  if (a_is_offset) a = (KnownBits){0};
  if (b_is_offset) b = (KnownBits){0};
  return (KnownBits){(a.ones & fields) + (b.ones & fields), a.unknown | b.unknown | low_mask(LEADING_FIELD)};
}

static KnownBits derive_bits(Reader *reader, Value value) {
  int64_t number = 0;
  LLVMOpcode opcode = opcode_of(value);
  if (constant_value(value, &number)) return (KnownBits){number, 0};
  if (opcode == LLVMTrunc || opcode == LLVMZExt) return known_bits(reader, operand(value, 0));
  if (opcode != LLVMAShr && shifts_by_constant(value, &number)) {
    KnownBits a = known_bits(reader, operand(value, 0));
    return opcode == LLVMShl ? (KnownBits){a.ones << number, a.unknown << number}
                             : (KnownBits){a.ones >> number, a.unknown >> number};
  }
  if (opcode != LLVMOr && opcode != LLVMAnd && opcode != LLVMAdd) return (KnownBits){0, UINT64_MAX};
  KnownBits a = known_bits(reader, operand(value, 0));
  KnownBits b = known_bits(reader, operand(value, 1));
  if (opcode == LLVMAdd) return known_bits_of_sum(value, a, b);
  uint64_t ones = opcode == LLVMOr ? a.ones | b.ones : a.ones & b.ones;
  uint64_t possible = opcode == LLVMOr ? a.unknown | b.unknown : (a.ones | a.unknown) & (b.ones | b.unknown);
  return (KnownBits){ones, possible & ~ones};
}

static KnownBits known_bits(Reader *reader, Value value) {
  if (!memo_has(&reader->bits, KEY(value))) {
    KnownBits bits = ++reader->depth < DEPTH_LIMIT ? derive_bits(reader, value) : (KnownBits){0, UINT64_MAX};
    --reader->depth;
    memo_set_number(&reader->bits, KEY(value), bits.ones & low_mask(width_in_bits(value)));
    memo_set_number(&reader->bits, KEY(value, true), bits.unknown & low_mask(width_in_bits(value)));
  }
  return (KnownBits){memo_number(&reader->bits, KEY(value)), memo_number(&reader->bits, KEY(value, true))};
}

static Value build_field(Reader *reader, Value descriptor, unsigned position, unsigned count) {
  Unit *unit = reader->unit;
  KnownBits bits = known_bits(reader, descriptor);
  Value source = bits.unknown >> position & low_mask(count) ? descriptor : word(unit, bits.ones);
  return both(unit, LLVMBuildLShr(unit->builder, source, word(unit, position), ""),
              word(unit, low_mask(count)));
}

static Value times(Unit *unit, Value value, uint64_t factor) {
  return LLVMBuildMul(unit->builder, value, word(unit, factor), "");
}

// The value that has the same `count` low bits, past the packing and unpacking of fields.
static Value unpack(Reader *reader, Value value, unsigned count) {
  LLVMOpcode opcode = opcode_of(value);
  if (is_integer_cast(value) && width_in_bits(operand(value, 0)) >= count)
    return unpack(reader, operand(value, 0), count);
  for (int side = 0; (opcode == LLVMOr || opcode == LLVMAnd) && side < 2; ++side) {
    KnownBits other = known_bits(reader, operand(value, 1 - side));
    if (!((opcode == LLVMOr ? other.ones | other.unknown : ~other.ones) & low_mask(count)))
      return unpack(reader, operand(value, side), count);
  }
  return value;
}

// Builds `value << shift` modulo the size of the address field, as a sum that the range analysis can follow.
static Value build_bytes(Reader *reader, Value value, unsigned shift) {
  Unit *unit = reader->unit;
  value = unpack(reader, value, FIELD_BITS + UNIT_BITS - shift);
  if (memo_has(&reader->addresses, KEY(value, shift))) return memo_get(&reader->addresses, KEY(value, shift));
  int64_t count = 0;
  Value bytes = NULL;
  if (++reader->depth < DEPTH_LIMIT && opcode_of(value) == LLVMAdd)
    bytes = plus(unit, build_bytes(reader, operand(value, 0), shift),
                 build_bytes(reader, operand(value, 1), shift));
  else if (shift && opcode_of(value) != LLVMShl && shifts_by_constant(value, &count) && count == shift &&
           width_in_bits(value) >= FIELD_BITS + UNIT_BITS && find_variable(value))
    bytes = build_bytes(reader, operand(value, 0), 0);
  else if (opcode_of(value) == LLVMPtrToInt && address_space(operand(value, 0)) == ADDRESS_SPACE_SHARED)
    bytes = times(
        unit,
        plus(unit, reader->start,
             minus(unit, build_address(unit, operand(value, 0)), build_address(unit, reader->variable))),
        1 << shift);
  else
    bytes = times(unit, LLVMBuildSExt(unit->builder, value, unit->i64, ""), 1 << shift);
  --reader->depth;
  memo_set(&reader->addresses, KEY(value, shift), bytes);
  return bytes;
}

// From the first byte to the last, where each row of a core matrix lies in a line of `line` bytes.
static Value build_extent(Unit *unit, MatrixShape shape, uint32_t line, Value leading, Value stride) {
  uint32_t along = shape.is_transposed ? shape.rows * ELEMENT_BYTES : shape.row_bytes;
  uint32_t across = shape.is_transposed ? shape.row_bytes / ELEMENT_BYTES : shape.rows;
  uint32_t more_lines = (along - 1) / line;
  bool are_swapped = shape.is_transposed && line == UNIT;
  // The leading stride is not used where K is swizzled.
  bool steps_along = shape.is_transposed || line == UNIT;
  return plus(unit,
              plus(unit, times(unit, are_swapped ? stride : leading, steps_along ? more_lines : 0),
                   times(unit, are_swapped ? leading : stride, across / CORE_ROWS - 1)),
              word(unit, (CORE_ROWS - 1) * line + along - more_lines * line));
}

static Value build_width(Reader *reader, Value descriptor, MatrixShape shape) {
  static const uint32_t lines[] = {UNIT, 128, 64, 32};
  Unit *unit = reader->unit;
  Value leading = times(unit, build_field(reader, descriptor, LEADING_FIELD, FIELD_BITS), UNIT);
  Value stride = times(unit, build_field(reader, descriptor, STRIDE_FIELD, FIELD_BITS), UNIT);
  Value swizzle = build_field(reader, descriptor, SWIZZLE_FIELD, SWIZZLE_BITS);
  if (LLVMIsAConstantInt(swizzle))
    return build_extent(unit, shape, lines[LLVMConstIntGetZExtValue(swizzle)], leading, stride);
  Value width = build_extent(unit, shape, lines[0], leading, stride);
  for (size_t mode = 1; mode < sizeof lines / sizeof *lines; ++mode)
    width = choose(unit, LLVMBuildICmp(unit->builder, LLVMIntEQ, swizzle, word(unit, mode), ""),
                   build_extent(unit, shape, lines[mode], leading, stride), width);
  return width;
}

Value build_matrix_marker(Unit *unit, Value descriptor, MatrixShape shape, Value condition) {
  Reader reader = {.unit = unit, .variable = find_variable(descriptor)};
  if (!reader.variable) return NULL;
  reader.start = LLVMBuildPtrToInt(unit->builder, reader.variable, unit->i64, "");
  Value offset = both(unit, minus(unit, build_bytes(&reader, descriptor, UNIT_BITS), reader.start),
                      word(unit, low_mask(FIELD_BITS + UNIT_BITS)));
  Value marker = build_access_marker(
      unit, LLVMBuildGEP2(unit->builder, unit->i8, reader.variable, &offset, 1, ""),
      (AccessShape){build_width_if(unit, condition, build_width(&reader, descriptor, shape)), UNIT, 0});
  hmfree(reader.bits);
  hmfree(reader.addresses);
  return marker;
}
