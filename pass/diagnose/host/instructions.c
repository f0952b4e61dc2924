#include "instructions.h"

#include "diagnose/shim.h"
#include "normalize/pointers.h"

#include <string.h>

enum { FOLDED_OPERAND_LIMIT = 3 };

static bool is_aggregate(Type type) {
  return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

static int64_t size_of(const HostAnalysis *host, Type type) {
  return (int64_t)LLVMStoreSizeOfType(host->unit->layout, type);
}

AbstractValue local_copy(HostAnalysis *host, State *state, AbstractValue pointer, int64_t size) {
  AbstractValue copy = abstract_address(new_object(&host->objects, HOST_LOCAL, NULL, size));
  copy_memory(&host->objects, &state->memory, copy, pointer, size);
  return copy;
}

// The value of a struct is the address of a copy that never changes.
static AbstractValue load_value(HostAnalysis *host, State *state, AbstractValue pointer, Type type) {
  if (is_aggregate(type)) return local_copy(host, state, pointer, size_of(host, type));
  AbstractValue value = read_memory(&host->objects, state->memory, pointer, size_of(host, type));
  return (AbstractValue){value.base, wrapped(value.range, type)};
}

static void store_value(HostAnalysis *host, State *state, AbstractValue pointer, Value value) {
  AbstractValue stored = host_value(&host->evaluator, value);
  int64_t size = size_of(host, LLVMTypeOf(value));
  if (is_aggregate(LLVMTypeOf(value)))
    copy_memory(&host->objects, &state->memory, pointer, stored, size);
  else
    write_memory(&host->objects, &state->memory, pointer, size, stored);
}

// Where the element lies that an extractvalue or an insertvalue names.
static AbstractValue element_of(const HostAnalysis *host, AbstractValue aggregate, Value instruction) {
  Type type = LLVMTypeOf(operand(instruction, 0));
  for (unsigned i = 0; i < LLVMGetNumIndices(instruction); ++i) {
    unsigned index = LLVMGetIndices(instruction)[i];
    bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
    Type element = is_struct ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
    aggregate =
        moved(aggregate, (int64_t)(is_struct ? LLVMOffsetOfElement(host->unit->layout, type, index)
                                             : index * LLVMABISizeOfType(host->unit->layout, element)));
    type = element;
  }
  return aggregate;
}

static unsigned input_count(Value instruction) {
  return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                      : (unsigned)LLVMGetNumOperands(instruction);
}

// Grids are often sized with `ceil` and floating-point division.
static bool fold(HostAnalysis *host, Value instruction, AbstractValue *result) {
  int64_t operands[FOLDED_OPERAND_LIMIT];
  int64_t bits = 0;
  unsigned count = input_count(instruction);
  if (!count || count > FOLDED_OPERAND_LIMIT) return false;
  for (unsigned i = 0; i < count; ++i) {
    AbstractValue input = argument_of(host, instruction, i);
    if (!is_single_number(input)) return false;
    operands[i] = input.range.lo;
  }
  if (!shim_fold(instruction, operands, count, &bits)) return false;
  *result = (AbstractValue){NULL, wrapped(range_of(bits), LLVMTypeOf(instruction))};
  return true;
}

static void escape_inputs(HostAnalysis *host, Value instruction, const void *kept) {
  for (unsigned i = 0; i < input_count(instruction); ++i) {
    AbstractValue input = argument_of(host, instruction, i);
    if (input.base != kept) escape(&host->objects, input);
  }
}

static AbstractValue calculate(HostAnalysis *host, Value instruction) {
  LLVMOpcode opcode = opcode_of(instruction);
  AbstractValue result = transfer(&host->evaluator, instruction, decode(instruction));
  bool is_distance = opcode == LLVMSub && is_single_number(result);
  if (opcode != LLVMICmp && !is_distance) escape_inputs(host, instruction, result.base);
  if (!result.base && !range_is_single(result.range)) fold(host, instruction, &result);
  return result;
}

static void run_memory_intrinsic(HostAnalysis *host, State *state, Value call) {
  AbstractValue to = argument_of(host, call, 0);
  AbstractValue from = argument_of(host, call, 1);
  int64_t size = size_from(argument_of(host, call, 2));
  if (!LLVMIsAMemSetInst(call))
    copy_memory(&host->objects, &state->memory, to, from, size);
  else if (abstract_equals(from, abstract_number(0)))
    write_memory(&host->objects, &state->memory, to, size, from);
  else
    clobber(&host->objects, &state->memory, to, size);
}

static bool takes_pointer(Value call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i)
    if (is_pointer(operand(call, i))) return true;
  return false;
}

// By calling back, or by waiting for another thread.
static bool may_run_own_code(const HostAnalysis *host, Value library_function) {
  const char *name = name_of(library_function);
  return host->objects.has_callbacks || strstr(name, "thread") || strstr(name, "condition_variable");
}

AbstractValue run_opaque_call(HostAnalysis *host, State *state, Value call, Value callee) {
  AbstractValue result = abstract_top(LLVMTypeOf(call));
  bool is_intrinsic = callee && LLVMGetIntrinsicID(callee);
  if (LLVMIsAMemIntrinsic(call)) {
    run_memory_intrinsic(host, state, call);
  } else if (is_lifetime_marker(call)) {
    AbstractValue variable = argument_of(host, call, 0);
    if (variable.base) clobber(&host->objects, &state->memory, variable, object_of(variable)->size);
  } else if (is_intrinsic && !takes_pointer(call)) {
    result = calculate(host, call);
  } else if (!callee_of(call) || !fold(host, call, &result)) {
    // A library does not know the program's variables by name.
    bool is_library = callee && LLVMIsDeclaration(callee) &&
                      (is_intrinsic || has_text_attribute(callee, LIBRARY_ATTRIBUTE));
    escape_inputs(host, call, NULL);
    forget_escaped(&host->objects, &state->memory, !is_library || may_run_own_code(host, callee));
    if (is_library && starts_with(name_of(callee), "cuda") && is_integer(call)) result = CUDA_SUCCESS;
  }
  return result;
}

static AbstractValue new_variable(HostAnalysis *host, Value variable) {
  uint64_t size = 0;
  bool has_size = variable_size(host->unit, variable, &size);
  return abstract_address(
      new_object(&host->objects, HOST_LOCAL, variable, has_size ? (int64_t)size : UNKNOWN_SIZE));
}

AbstractValue run_instruction(HostAnalysis *host, State *state, Value instruction) {
  Type type = LLVMTypeOf(instruction);
  switch (opcode_of(instruction)) {
  case LLVMAlloca: return new_variable(host, instruction);
  case LLVMLoad:
    if (LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction)) break;
    return load_value(host, state, argument_of(host, instruction, 0), type);
  case LLVMStore:
    store_value(host, state, argument_of(host, instruction, 1), operand(instruction, 0));
    return abstract_top(type);
  case LLVMExtractValue:
    return load_value(host, state, element_of(host, argument_of(host, instruction, 0), instruction), type);
  case LLVMInsertValue: {
    AbstractValue aggregate = load_value(host, state, argument_of(host, instruction, 0), type);
    store_value(host, state, element_of(host, aggregate, instruction), operand(instruction, 1));
    return aggregate;
  }
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMVAArg:
  case LLVMFence: break;
  default: return calculate(host, instruction);
  }
  // Another thread may have run.
  escape_inputs(host, instruction, NULL);
  forget_escaped(&host->objects, &state->memory, true);
  return abstract_top(type);
}
