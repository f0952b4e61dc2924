#include "instructions.h"

#include "diagnose/shim.h"
#include "normalize/pointers.h"

#include <string.h>

enum { FOLDED_OPERAND_LIMIT = 3 };

static bool is_aggregate(Type type) {
  return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

static int64_t size_of(const Walk *walk, Type type) {
  return (int64_t)LLVMStoreSizeOfType(walk->unit->layout, type);
}

Known local_copy(Walk *walk, Paths *paths, Known pointer, int64_t size) {
  Known copy = known_address(new_object(&walk->objects, HOST_LOCAL, NULL, size));
  copy_memory(&walk->objects, &paths->memory, copy, pointer, size);
  return copy;
}

// The value of a struct is the address of a copy that never changes.
static Known load_value(Walk *walk, Paths *paths, Known pointer, Type type) {
  if (is_aggregate(type)) return local_copy(walk, paths, pointer, size_of(walk, type));
  Known value = read_memory(&walk->objects, paths->memory, pointer, size_of(walk, type));
  return (Known){value.base, wrapped(value.range, type)};
}

static void store_value(Walk *walk, Paths *paths, Known pointer, Value value) {
  Known stored = host_value(&walk->evaluator, value);
  int64_t size = size_of(walk, LLVMTypeOf(value));
  if (is_aggregate(LLVMTypeOf(value)))
    copy_memory(&walk->objects, &paths->memory, pointer, stored, size);
  else
    write_memory(&walk->objects, &paths->memory, pointer, size, stored);
}

// Where the element lies that an extractvalue or an insertvalue names.
static Known element_of(const Walk *walk, Known aggregate, Value instruction) {
  Type type = LLVMTypeOf(operand(instruction, 0));
  for (unsigned i = 0; i < LLVMGetNumIndices(instruction); ++i) {
    unsigned index = LLVMGetIndices(instruction)[i];
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    Type element = is_struct ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
    aggregate =
        moved(aggregate, (int64_t)(is_struct ? LLVMOffsetOfElement(walk->unit->layout, type, index)
                                             : index * LLVMABISizeOfType(walk->unit->layout, element)));
    type = element;
  }
  return aggregate;
}

static unsigned input_count(Value instruction) {
  return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                      : (unsigned)LLVMGetNumOperands(instruction);
}

// Grids are often sized with `ceil` and floating-point division.
static bool fold(Walk *walk, Value instruction, Known *result) {
  int64_t operands[FOLDED_OPERAND_LIMIT];
  int64_t bits = 0;
  unsigned count = input_count(instruction);
  if (!count || count > FOLDED_OPERAND_LIMIT) return false;
  for (unsigned i = 0; i < count; ++i) {
    Known input = argument_of(walk, instruction, i);
    if (!is_single_number(input)) return false;
    operands[i] = input.range.lo;
  }
  if (!shim_fold(instruction, operands, count, &bits)) return false;
  *result = (Known){NULL, wrapped(range_of(bits), LLVMTypeOf(instruction))};
  return true;
}

static void escape_inputs(Walk *walk, Value instruction, const void *kept) {
  for (unsigned i = 0; i < input_count(instruction); ++i) {
    Known input = argument_of(walk, instruction, i);
    if (input.base != kept) escape(&walk->objects, input);
  }
}

static Known calculate(Walk *walk, Value instruction) {
  LLVMOpcode opcode = opcode_of(instruction);
  Known result = compute(&walk->evaluator, instruction);
  bool is_distance = opcode == LLVMSub && is_single_number(result);
  if (opcode != LLVMICmp && !is_distance) escape_inputs(walk, instruction, result.base);
  if (!result.base && !range_is_single(result.range)) fold(walk, instruction, &result);
  return result;
}

static void run_memory_intrinsic(Walk *walk, Paths *paths, Value call) {
  Known to = argument_of(walk, call, 0);
  Known from = argument_of(walk, call, 1);
  int64_t size = size_from(argument_of(walk, call, 2));
  if (!LLVMIsAMemSetInst(call))
    copy_memory(&walk->objects, &paths->memory, to, from, size);
  else if (known_equals(from, known_number(0)))
    write_memory(&walk->objects, &paths->memory, to, size, from);
  else
    clobber(&walk->objects, &paths->memory, to, size);
}

static bool takes_pointer(Value call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i)
    if (is_pointer(operand(call, i))) return true;
  return false;
}

// By calling back, or by waiting for another thread.
static bool may_run_own_code(const Walk *walk, Value library_function) {
  const char *name = name_of(library_function);
  return walk->objects.has_callbacks || strstr(name, "thread") || strstr(name, "condition_variable");
}

Known run_opaque_call(Walk *walk, Paths *paths, Value call, Value callee) {
  Known result = unknown(LLVMTypeOf(call));
  bool is_intrinsic = callee && LLVMGetIntrinsicID(callee);
  if (LLVMIsAMemIntrinsic(call)) {
    run_memory_intrinsic(walk, paths, call);
  } else if (is_lifetime_marker(call)) {
    Known variable = argument_of(walk, call, 0);
    if (variable.base) clobber(&walk->objects, &paths->memory, variable, object_of(variable)->size);
  } else if (is_intrinsic && !takes_pointer(call)) {
    result = calculate(walk, call);
  } else if (!callee_of(call) || !fold(walk, call, &result)) {
    // A library does not know the program's variables by name.
    bool is_library = callee && LLVMIsDeclaration(callee) &&
                      (is_intrinsic || has_text_attribute(callee, LIBRARY_ATTRIBUTE));
    escape_inputs(walk, call, NULL);
    forget_escaped(&walk->objects, &paths->memory, !is_library || may_run_own_code(walk, callee));
    if (is_library && starts_with(name_of(callee), "cuda") && is_integer(call)) result = CUDA_SUCCESS;
  }
  return result;
}

static Known new_variable(Walk *walk, Value variable) {
  uint64_t size = 0;
  bool has_size = variable_size(walk->unit, variable, &size);
  return known_address(
      new_object(&walk->objects, HOST_LOCAL, variable, has_size ? (int64_t)size : UNKNOWN_SIZE));
}

Known run_instruction(Walk *walk, Paths *paths, Value instruction) {
  Type type = LLVMTypeOf(instruction);
  switch (opcode_of(instruction)) {
  case LLVMAlloca: return new_variable(walk, instruction);
  case LLVMLoad:
    if (LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction)) break;
    return load_value(walk, paths, argument_of(walk, instruction, 0), type);
  case LLVMStore:
    store_value(walk, paths, argument_of(walk, instruction, 1), operand(instruction, 0));
    return unknown(type);
  case LLVMExtractValue:
    return load_value(walk, paths, element_of(walk, argument_of(walk, instruction, 0), instruction), type);
  case LLVMInsertValue: {
    Known aggregate = load_value(walk, paths, argument_of(walk, instruction, 0), type);
    store_value(walk, paths, element_of(walk, aggregate, instruction), operand(instruction, 1));
    return aggregate;
  }
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMVAArg:
  case LLVMFence: break;
  default: return calculate(walk, instruction);
  }
  // Another thread may have run.
  escape_inputs(walk, instruction, NULL);
  forget_escaped(&walk->objects, &paths->memory, true);
  return unknown(type);
}
