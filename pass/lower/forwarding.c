#include "forwarding.h"

#include "form.h"

#include <stdio.h>
#include <stdlib.h>

bool exports_callee(const Unit *unit, Value function) {
  if (!unit->compiler->is_relocatable || is_kernel(function) ||
      LLVMGetLinkage(function) != LLVMExternalLinkage ||
      LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
    return false;
  for (Value parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
    if (is_pointer(parameter)) return true;
  return false;
}

static Value empty_clone(Unit *unit, Value function, const Type *extra, unsigned extra_count) {
  Value clone = shim_clone_function(function, extra, extra_count);
  shim_delete_body(clone);
  LLVMGlobalClearMetadata(clone);
  LLVMPositionBuilderAtEnd(unit->builder, LLVMAppendBasicBlockInContext(unit->context, clone, ""));
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  return clone;
}

// The attributes of a call's arguments say how they are passed.
static void copy_attributes(Value call, Value callee) {
  for (unsigned index = 0; index <= LLVMCountParams(callee); ++index) {
    LLVMAttributeRef attributes[LLVMGetAttributeCountAtIndex(callee, index) + 1];
    LLVMGetAttributesAtIndex(callee, index, attributes);
    for (unsigned i = 0; i < LLVMGetAttributeCountAtIndex(callee, index); ++i)
      LLVMAddCallSiteAttribute(call, index, attributes[i]);
  }
}

// Passes as many of the caller's parameters and then of `extra` as the callee takes.
static void forward(Unit *unit, Value caller, Value callee, const Value *extra) {
  Value *arguments = NULL;
  for (unsigned i = 0; i < LLVMCountParams(callee); ++i)
    arrput(arguments, i < LLVMCountParams(caller) ? LLVMGetParam(caller, i) : *extra++);
  Value call =
      LLVMBuildCall2(unit->builder, LLVMGlobalGetValueType(callee), callee, arguments, arrlen(arguments), "");
  copy_attributes(call, callee);
  if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
    LLVMBuildRetVoid(unit->builder);
  else
    LLVMBuildRet(unit->builder, call);
  arrfree(arguments);
}

Value stand_in_for(Unit *unit, Value declaration) {
  char *name = NULL;
  if (asprintf(&name, "%s" CALLEE_SUFFIX, name_of(declaration)) < 0) abort();
  Value stand_in = LLVMGetNamedFunction(unit->module, name);
  free(name);
  if (stand_in) return stand_in;
  Type extra[] = {LLVMPointerTypeInContext(unit->context, ADDRESS_SPACE_LOCAL), unit->pointer};
  stand_in = empty_clone(unit, declaration, extra, 2);
  // The callee form does more than the declaration promises.
  remove_attribute(stand_in, LLVMAttributeFunctionIndex, "memory");
  set_name(stand_in, name_of(declaration), CALLEE_SUFFIX);
  LLVMSetLinkage(stand_in, LLVMWeakAnyLinkage);
  forward(unit, stand_in, declaration, NULL);
  return stand_in;
}

// nvlink keeps the calls of a stand-in that it drops, so an entry that called this name would seem recursive.
void export_callee(Unit *unit, Value callee, const char *name) {
  Value exported = empty_clone(unit, callee, NULL, 0);
  set_name(callee, name, CALLEE_SUFFIX "_body");
  set_name(exported, name, CALLEE_SUFFIX);
  forward(unit, exported, callee, NULL);
}

Value build_forwarding_entry(Unit *unit, Value function, Value callee) {
  Form entry = {.unit = unit, .kind = FORM_ENTRY, .function = empty_clone(unit, function, NULL, 0)};
  Value end = LLVMBuildUnreachable(unit->builder); // A variable needs an instruction to stand before.
  Value inquiry = inquiry_of(&entry);
  LLVMInstructionEraseFromParent(end);
  forward(unit, entry.function, callee, (Value[]){inquiry, LLVMConstNull(unit->pointer)});
  return entry.function;
}
