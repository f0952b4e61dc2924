#include "semantics.h"

#include "common/plan.h"
#include "normalize/pointers.h"

#include <string.h>

unsigned type_bits(Type type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 64;
}

Range signed_limits(unsigned bits) {
  if (bits >= 64) return (Range){INT64_MIN + 1, INT64_MAX - 1};
  return (Range){-(INT64_C(1) << (bits - 1)), (INT64_C(1) << (bits - 1)) - 1};
}

Range unsigned_limits(unsigned bits) {
  return (Range){0, bits >= 63 ? INT64_MAX - 1 : (INT64_C(1) << bits) - 1};
}

Range type_limits(Type type) {
  unsigned bits = type_bits(type);
  return bits == 1 ? unsigned_limits(1) : bits < 64 ? signed_limits(bits) : RANGE_ALL;
}

Range opaque_limits(Value value) {
  bool counts_bits =
      starts_with(callee_name(value), "llvm.ctpop.") && is_integer(value) && bits_of(value) >= 8;
  return counts_bits ? (Range){0, bits_of(value)} : type_limits(LLVMTypeOf(value));
}

typedef struct {
  MeaningKind kind;
  Reading a, b;
  RangeOp op;
} Rule;

static const Rule opcodes[] = {
    [LLVMAdd] = {MEANS_OPERATION, READ_MODULAR, READ_MODULAR, RANGE_ADD},
    [LLVMSub] = {MEANS_OPERATION, READ_MODULAR, READ_MODULAR, RANGE_SUBTRACT},
    [LLVMMul] = {MEANS_OPERATION, READ_MODULAR, READ_MODULAR, RANGE_MULTIPLY},
    [LLVMSDiv] = {MEANS_OPERATION, READ_SIGNED, READ_SIGNED, RANGE_DIVIDE},
    [LLVMSRem] = {MEANS_OPERATION, READ_SIGNED, READ_SIGNED, RANGE_REMAINDER},
    [LLVMUDiv] = {MEANS_OPERATION, READ_UNSIGNED, READ_UNSIGNED, RANGE_FLOOR},
    [LLVMURem] = {MEANS_OPERATION, READ_UNSIGNED, READ_UNSIGNED, RANGE_MODULO},
    [LLVMShl] = {MEANS_OPERATION, READ_MODULAR, READ_POWER, RANGE_MULTIPLY},
    [LLVMAShr] = {MEANS_OPERATION, READ_SIGNED, READ_POWER, RANGE_FLOOR},
    [LLVMLShr] = {MEANS_OPERATION, READ_UNSIGNED, READ_POWER, RANGE_FLOOR},
    [LLVMAnd] = {MEANS_OPERATION, READ_SIGNED, READ_SIGNED, RANGE_AND},
    [LLVMOr] = {MEANS_OPERATION, READ_BITWISE, READ_BITWISE, RANGE_OR},
    [LLVMXor] = {MEANS_OPERATION, READ_BITWISE, READ_BITWISE, RANGE_XOR},
    [LLVMTrunc] = {MEANS_COPY, .a = READ_MODULAR},
    [LLVMFreeze] = {MEANS_COPY, .a = READ_MODULAR},
    [LLVMPtrToInt] = {MEANS_COPY, .a = READ_MODULAR},
    [LLVMIntToPtr] = {MEANS_COPY, .a = READ_MODULAR},
    [LLVMSExt] = {MEANS_COPY, .a = READ_SIGNED},
    [LLVMZExt] = {MEANS_COPY, .a = READ_UNSIGNED},
};

static const struct {
  const char *prefix;
  Rule rule;
} intrinsics[] = {
    {"llvm.smin.", {MEANS_OPERATION, READ_SIGNED, READ_SIGNED, RANGE_MIN}},
    {"llvm.smax.", {MEANS_OPERATION, READ_SIGNED, READ_SIGNED, RANGE_MAX}},
    {"llvm.umin.", {MEANS_OPERATION, READ_UNSIGNED, READ_UNSIGNED, RANGE_MIN}},
    {"llvm.umax.", {MEANS_OPERATION, READ_UNSIGNED, READ_UNSIGNED, RANGE_MAX}},
    {"llvm.abs.", {MEANS_OPERATION, READ_SIGNED, READ_NEGATED, RANGE_MAX}},
    {"llvm.nvvm.mul24.i", {MEANS_OPERATION, READ_SIGNED_24, READ_SIGNED_24, RANGE_MULTIPLY}},
    {"llvm.nvvm.mul24.ui", {MEANS_OPERATION, READ_UNSIGNED_24, READ_UNSIGNED_24, RANGE_MULTIPLY}},
    {"llvm.expect.", {MEANS_COPY, .a = READ_MODULAR}},
};

static const struct {
  const char *prefix;
  MeaningKind kind;
  int number;
} registers[] = {{"tid.", MEANS_INDEX, PLAN_BLOCK},
                 {"ctaid.", MEANS_INDEX, PLAN_GRID},
                 {"ntid.", MEANS_EXTENT, PLAN_BLOCK},
                 {"nctaid.", MEANS_EXTENT, PLAN_GRID}};

static const Meaning opaque = {.kind = MEANS_OPAQUE};

// A pointer stands for its generic address. The bits of one in another space are an offset, which may be
// zero.
static bool is_number(Value value) {
  return is_pointer(value) ? address_space(value) <= ADDRESS_SPACE_GLOBAL
                           : is_integer(value) && bits_of(value) <= 64;
}

static Meaning instantiate(Rule rule, Value value) {
  Value second = rule.kind == MEANS_OPERATION ? operand(value, rule.b != READ_NEGATED) : NULL;
  return (Meaning){rule.kind, rule.op, {operand(value, 0), rule.a}, {second, rule.b}, 0};
}

static Meaning decode_register(const char *name) {
  unsigned axis = name[strlen(name) - 1] - 'x';
  if (!strcmp(name, "warpsize")) return (Meaning){MEANS_CONSTANT, .number = WARP_SIZE};
  if (!strcmp(name, "laneid")) return (Meaning){.kind = MEANS_LANE};
  for (size_t i = 0; axis < 3 && i < sizeof registers / sizeof *registers; ++i)
    if (starts_with(name, registers[i].prefix))
      return (Meaning){registers[i].kind, .number = registers[i].number + axis};
  return opaque;
}

// The inline PTX with which CUB and libcu++ make indices.
static Meaning decode_assembly(Value call, const char *text) {
  if (!strcmp(text, "mov.u32 $0, %laneid;")) return (Meaning){.kind = MEANS_LANE};
  if (strcmp(text, "bfe.u32 $0, $1, $2, $3;") != 0 || LLVMGetNumArgOperands(call) != 3) return opaque;
  return (Meaning){MEANS_OPERATION, RANGE_AND, {call, READ_OPAQUE}, {operand(call, 2), READ_MASK}, 0};
}

static Meaning decode_call(Value call) {
  static const char special_register[] = "llvm.nvvm.read.ptx.sreg.";
  if (assembly_of(call)) return decode_assembly(call, assembly_of(call));
  if (!LLVMIsAIntrinsicInst(call)) return opaque;
  const char *name = callee_name(call);
  if (starts_with(name, special_register)) return decode_register(name + strlen(special_register));
  for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; ++i)
    if (starts_with(name, intrinsics[i].prefix)) return instantiate(intrinsics[i].rule, call);
  return opaque;
}

static Meaning decode_arithmetic(Value value, LLVMOpcode opcode) {
  if (opcode >= sizeof opcodes / sizeof *opcodes || !opcodes[opcode].kind || !is_number(operand(value, 0)))
    return opaque;
  Meaning meaning = instantiate(opcodes[opcode], value);
  int64_t mask = 0;
  if (opcode == LLVMIntToPtr && bits_of(meaning.a.value) < 64) meaning.a.reading = READ_UNSIGNED;
  if (opcode == LLVMAnd && bits_of(value) == 1) meaning.a.reading = meaning.b.reading = READ_BITWISE;
  if (opcode == LLVMXor && bits_of(value) > 1 && constant_value(meaning.b.value, &mask) && mask == -1)
    return (Meaning){
        MEANS_OPERATION, RANGE_SUBTRACT, {meaning.b.value, READ_MODULAR}, {meaning.a.value, READ_MODULAR}, 0};
  return meaning;
}

Meaning decode(Value value) {
  int64_t number = 0;
  if (constant_value(value, &number))
    return (Meaning){MEANS_CONSTANT, .number = bits_of(value) == 1 ? -number : number};
  if (!is_pointer(value) && !is_number(value)) return opaque;
  LLVMOpcode opcode = opcode_of(value);
  if (opcode == LLVMGetElementPtr) return (Meaning){.kind = MEANS_GEP};
  if (opcode == LLVMSelect) return (Meaning){.kind = MEANS_SELECT};
  if (opcode == LLVMICmp) return (Meaning){.kind = MEANS_COMPARISON};
  Value source = is_pointer(value) ? derived_from(value) : NULL;
  if (source) return (Meaning){MEANS_COPY, .a = {source, READ_MODULAR}};
  if (!is_number(value)) return opaque;
  if (LLVMIsAConstantPointerNull(value)) return (Meaning){MEANS_CONSTANT, .number = 0};
  return opcode == LLVMCall ? decode_call(value) : decode_arithmetic(value, opcode);
}

Operand gep_index(Value index) { return (Operand){index, bits_of(index) < 64 ? READ_SIGNED : READ_MODULAR}; }

Comparison decode_comparison(Value value) {
  if (!LLVMIsAICmpInst(value) || !is_number(operand(value, 0))) return (Comparison){.kind = COMPARES_OPAQUE};
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
  if (predicate == LLVMIntEQ || predicate == LLVMIntNE)
    return (Comparison){COMPARES_EQUAL, operand(value, 0), operand(value, 1), predicate == LLVMIntNE};
  bool is_swapped = compares_less(value) != compares_strictly(value);
  return (Comparison){compares_signed(value) ? COMPARES_SIGNED : COMPARES_UNSIGNED,
                      operand(value, is_swapped), operand(value, !is_swapped), !compares_strictly(value)};
}
