#include "inlining.h"

#include "accesses.h"
#include "ir/build.h"
#include "markers.h"
#include "pointers.h"
#include "simplify.h"

#include <llvm-c/Comdat.h>
#include <stdlib.h>

// In instructions. Past these limits a call stays a call, which keeps compile time linear.
enum { INERT_CALLEE_LIMIT = 100, UNWILLING_CALLEE_LIMIT = 400, CALLEE_LIMIT = 20000, CALLER_LIMIT = 60000 };
enum { ROUND_LIMIT = 8 };

// These promise what a faulty pointer breaks, and let the optimiser delete checks or lift loads above them.
static void remove_pointer_promises(Value function_or_call, Type type) {
  static const char *const promises[] = {"nonnull", "dereferenceable", "dereferenceable_or_null", "noundef",
                                         "align"};
  for (unsigned index = 0; index <= LLVMCountParamTypes(type); ++index)
    for (size_t i = 0; i < sizeof promises / sizeof *promises; ++i) {
      Value function = LLVMIsAFunction(function_or_call) ? function_or_call : callee_of(function_or_call);
      if (!attribute_at(function, index, "byval")) remove_attribute(function_or_call, index, promises[i]);
    }
}

static void remove_load_promises(const Unit *unit, Value load) {
  LLVMSetMetadata(load, metadata_kind(unit, "nonnull"), NULL);
  LLVMSetMetadata(load, metadata_kind(unit, "align"), NULL);
}

static bool has_pointer_interface(Value function) {
  for (Value parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
    if (is_pointer(parameter)) return true;
  LLVMTypeKind result = LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
  return result == LLVMPointerTypeKind || result == LLVMStructTypeKind;
}

FlatCopy *flat_callee(FlatCopies *copies, Value call) {
  FlatCopy *flat = callee_of(call) ? memo_get(&copies->by_function, KEY(callee_of(call))) : NULL;
  return flat && flat->copy == callee_of(call) ? flat : NULL;
}

FlatCopy **flat_callees_of(FlatCopies *copies, const FlatCopy *caller) {
  FlatCopy **callees = NULL;
  Memo seen = NULL;
  for (ptrdiff_t next = -1; next < arrlen(callees); ++next)
    FOR_INSTRUCTIONS(call, (next < 0 ? caller : callees[next])->copy) {
      FlatCopy *callee = flat_callee(copies, call);
      if (callee && memo_add(&seen, KEY(callee))) arrput(callees, callee);
    }
  hmfree(seen);
  return callees;
}

static bool is_inert(Value function) {
  if (has_pointer_interface(function)) return false;
  FOR_INSTRUCTIONS(instruction, function) {
    if (!LLVMIsACallInst(instruction)) continue;
    Value callee = callee_of(instruction);
    if (!callee || has_pointer_interface(callee) || !(LLVMGetIntrinsicID(callee) || is_libdevice(callee)))
      return false;
  }
  return true;
}

// Without optimisation, every function says `noinline`.
static size_t size_limit(Value callee) {
  return attribute_at(callee, LLVMAttributeFunctionIndex, "noinline") &&
                 !attribute_at(callee, LLVMAttributeFunctionIndex, "optnone")
             ? UNWILLING_CALLEE_LIMIT
             : CALLEE_LIMIT;
}

void call_flat_copy(Value call, const FlatCopy *callee) {
  remove_pointer_promises(call, LLVMGetCalledFunctionType(call));
  LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, callee->copy);
}

static void flatten_call(Unit *unit, FlatCopies *copies, FlatCopy *caller, Value call) {
  Value callee = callee_of(call);
  if (is_libdevice(callee)) {
    // The one-liners include min, max and mul24, which indices are made with.
    if (LLVMCountBasicBlocks(callee) == 1 && !has_pointer_interface(callee)) shim_inline_call(call);
    return;
  }
  FlatCopy *flat = flat_copy_of(unit, copies, callee);
  if (flat->is_inert && flat->size > INERT_CALLEE_LIMIT) return;
  call_flat_copy(call, flat);
  flat->is_recursive |= !flat->is_finished;
  if (flat->is_recursive || flat->size > size_limit(callee) || caller->size > CALLER_LIMIT) return;
  if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)) || !shim_inline_call(call)) return;
  flat->is_inlined = true;
  caller->size += flat->size;
}

void copy_changed_parameters(Unit *unit, Value kernel) {
  bool copied = false;
  for (Value parameter = LLVMGetFirstParam(kernel); parameter; parameter = LLVMGetNextParam(parameter)) {
    Type type = by_value_type(parameter);
    unsigned index = parameter_index(parameter) + 1;
    if (!type || is_constant_parameter(parameter)) continue;
    LLVMAttributeRef declared = attribute_at(kernel, index, "align");
    unsigned alignment = declared ? LLVMGetEnumAttributeValue(declared) : 1;
    Value copy = build_variable(kernel, type);
    align_variable(copy, alignment);
    LLVMReplaceAllUsesWith(parameter, copy);
    build_at_entry(unit, kernel);
    LLVMBuildMemCpy(unit->builder, copy, alignment, parameter, alignment,
                    word(unit, LLVMABISizeOfType(unit->layout, type)));
    copied = true;
  }
  if (copied) simplify(unit, kernel);
}

static Value private_copy(Unit *unit, Value function) {
  Value copy = shim_clone_function(function, NULL, 0);
  LLVMSetLinkage(copy, LLVMInternalLinkage);
  LLVMSetComdat(copy, NULL);
  remove_attribute(copy, LLVMAttributeFunctionIndex, "optnone");
  remove_pointer_promises(copy, LLVMGlobalGetValueType(copy));
  FOR_INSTRUCTIONS(instruction, copy)
    if (LLVMIsALoadInst(instruction) && is_pointer(instruction)) remove_load_promises(unit, instruction);
  return copy;
}

// Returns whether it has inlined any.
static bool flatten_calls(Unit *unit, FlatCopies *copies, FlatCopy *caller) {
  Value *calls = NULL;
  FOR_INSTRUCTIONS(call, caller->copy)
    if (callee_of(call) && !LLVMIsDeclaration(callee_of(call)) && !flat_callee(copies, call))
      arrput(calls, call);
  size_t size = caller->size;
  FOR_EACH(call, calls) flatten_call(unit, copies, caller, *call);
  arrfree(calls);
  return caller->size != size;
}

FlatCopy *flat_copy_of(Unit *unit, FlatCopies *copies, Value function) {
  FlatCopy *flat = memo_get(&copies->by_function, KEY(function));
  if (flat) return flat;
  flat = calloc(1, sizeof *flat);
  *flat = (FlatCopy){.original = function, .copy = private_copy(unit, function)};
  arrput(copies->all, flat);
  memo_set(&copies->by_function, KEY(function), flat);
  memo_set(&copies->by_function, KEY(flat->copy), flat);

  mark_accesses(unit, flat->copy);
  // A function that was passed as an argument is only called directly once that has been simplified.
  flatten_calls(unit, copies, flat);
  int round = 0;
  do simplify(unit, flat->copy);
  while (++round < ROUND_LIMIT && flatten_calls(unit, copies, flat));
  flat->size = instruction_count(flat->copy);
  flat->is_inert = !flat->is_recursive && is_inert(flat->copy);
  flat->is_finished = true;
  return flat;
}

void delete_flat_copies(FlatCopies *copies) {
  FOR_EACH(flat, copies->all) shim_delete_body((*flat)->copy);
  FOR_EACH(flat, copies->all) {
    LLVMDeleteFunction((*flat)->copy);
    free(*flat);
  }
  arrfree(copies->all);
  hmfree(copies->by_function);
}
