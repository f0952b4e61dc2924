// Small questions about LLVM values.
#pragma once

#include "common/array.h"
#include "shim.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdint.h>

typedef LLVMValueRef Value;
typedef LLVMBasicBlockRef BasicBlock;
typedef LLVMTypeRef Type;

enum {
  ADDRESS_SPACE_GLOBAL = 1,
  ADDRESS_SPACE_SHARED = 3,
  ADDRESS_SPACE_CONSTANT = 4,
  ADDRESS_SPACE_LOCAL = 5
};

#define FOR_FUNCTIONS(function, module)                                                                      \
  for (Value function = LLVMGetFirstFunction(module); function; (function) = LLVMGetNextFunction(function))
#define FOR_BLOCKS(block, function)                                                                          \
  for (BasicBlock block = LLVMGetFirstBasicBlock(function); block; (block) = LLVMGetNextBasicBlock(block))
// The body may erase the instruction that it is given, but no other.
#define FOR_INSTRUCTIONS(instruction, function)                                                              \
  for (Value instruction = first_instruction(function), instruction##_next = next_instruction(instruction);  \
       instruction; (instruction) = instruction##_next, instruction##_next = next_instruction(instruction))
#define FOR_USES(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))

bool starts_with(const char *text, const char *prefix);
const char *name_of(Value value);
void set_name(Value value, const char *name, const char *suffix);

Value first_instruction(Value function);
Value next_instruction(Value instruction);
Value first_after_variables(Value function);
Value first_after_phis(BasicBlock block);
size_t instruction_count(Value function);
// These return new arrays.
Value *users_of(Value value);
BasicBlock *predecessors_of(BasicBlock block);

static inline BasicBlock block_of(Value instruction) { return LLVMGetInstructionParent(instruction); }
static inline Value function_of(Value instruction) { return LLVMGetBasicBlockParent(block_of(instruction)); }
static inline Value operand(Value user, unsigned index) { return LLVMGetOperand(user, index); }
static inline bool is_pointer(Value value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}
static inline bool is_integer(Value value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind;
}
static inline bool is_merge(Value value) { return LLVMIsAPHINode(value) || LLVMIsASelectInst(value); }
static inline bool is_kernel(Value function) {
  return LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv;
}
static inline unsigned address_space(Value pointer) {
  return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

static inline bool is_power_of_two(int64_t value) { return value > 0 && !(value & (value - 1)); }

// For a comparison of order.
static inline bool compares_signed(Value comparison) {
  return LLVMGetICmpPredicate(comparison) >= LLVMIntSGT;
}
static inline bool compares_less(Value comparison) {
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  return predicate == LLVMIntSLT || predicate == LLVMIntSLE || predicate == LLVMIntULT ||
         predicate == LLVMIntULE;
}
static inline bool compares_strictly(Value comparison) {
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  return predicate == LLVMIntSLT || predicate == LLVMIntSGT || predicate == LLVMIntULT ||
         predicate == LLVMIntUGT;
}

// Of an instruction or a constant expression; zero for other values.
LLVMOpcode opcode_of(Value value);
static inline bool is_binary(Value value) {
  return opcode_of(value) >= LLVMAdd && opcode_of(value) <= LLVMXor;
}
bool constant_value(Value value, int64_t *result);
void replace_and_erase(Value instruction, Value replacement);

// The function that `value` calls directly, or null.
Value callee_of(Value value);
// Empty if `value` is not a direct call.
const char *callee_name(Value value);
// The text of the inline PTX that `value` calls, or null.
const char *assembly_of(Value value);
bool is_lifetime_marker(Value value);
static inline bool ends_lifetime(Value value) { return starts_with(callee_name(value), "llvm.lifetime.end"); }
// The text of a global string.
const char *string_in(Value global);

// A tag is empty metadata, which survives cloning.
void add_tag(Value instruction, const char *name);
bool has_tag(Value instruction, const char *name);

LLVMAttributeRef attribute_at(Value function, LLVMAttributeIndex index, const char *name);
LLVMAttributeRef argument_attribute(Value call, unsigned index, const char *name);
void add_attribute(Value function, const char *name);
void remove_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name);
bool has_text_attribute(Value function, const char *key);
void set_text_attribute(Value function, const char *key, const char *text);
void remove_text_attribute(Value function, const char *key);

unsigned parameter_index(Value parameter);
// The type that a parameter holds by value, or null.
Type by_value_type(Value value);

// Index `position` of a getelementptr moves the pointer by `index * stride`, or else by `constant`.
typedef struct {
  Value index;
  int64_t stride;
  int64_t constant;
} GepTerm;

// Returns a new array.
GepTerm *gep_terms(LLVMTargetDataRef layout, Value gep);
bool gep_constant_offset(LLVMTargetDataRef layout, Value gep, int64_t *offset);
