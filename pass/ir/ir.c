#include "ir.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

const char *name_of(Value value) {
  size_t length = 0;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

void set_name(Value value, const char *name, const char *suffix) {
  char *joined = NULL;
  int length = asprintf(&joined, "%s%s", name, suffix);
  if (length < 0) abort();
  LLVMSetValueName2(value, joined, length);
  free(joined);
}

Value first_instruction(Value function) {
  BasicBlock entry = LLVMGetFirstBasicBlock(function);
  return entry ? LLVMGetFirstInstruction(entry) : NULL;
}

Value next_instruction(Value instruction) {
  if (!instruction) return NULL;
  Value next = LLVMGetNextInstruction(instruction);
  if (next) return next;
  BasicBlock block = LLVMGetNextBasicBlock(block_of(instruction));
  return block ? LLVMGetFirstInstruction(block) : NULL;
}

Value first_after_variables(Value function) {
  Value position = first_instruction(function);
  while (LLVMIsAAllocaInst(position)) position = LLVMGetNextInstruction(position);
  return position;
}

Value first_after_phis(BasicBlock block) {
  Value instruction = LLVMGetFirstInstruction(block);
  while (LLVMIsAPHINode(instruction)) instruction = LLVMGetNextInstruction(instruction);
  return instruction;
}

size_t instruction_count(Value function) {
  size_t count = 0;
  FOR_INSTRUCTIONS(instruction, function) ++count;
  return count;
}

Value *users_of(Value value) {
  Value *users = NULL;
  FOR_USES(use, value) {
    Value user = LLVMGetUser(use);
    unsigned first = 0;
    while (operand(user, first) != value) ++first;
    if (LLVMGetOperandUse(user, first) == use) arrput(users, user);
  }
  return users;
}

BasicBlock *predecessors_of(BasicBlock block) {
  BasicBlock *predecessors = NULL;
  FOR_USES(use, LLVMBasicBlockAsValue(block))
    if (LLVMIsAInstruction(LLVMGetUser(use))) arrput(predecessors, block_of(LLVMGetUser(use)));
  return predecessors;
}

LLVMOpcode opcode_of(Value value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool constant_value(Value value, int64_t *result) {
  if (!LLVMIsAConstantInt(value) || !is_integer(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
    return false;
  *result = LLVMConstIntGetSExtValue(value);
  return true;
}

void replace_and_erase(Value instruction, Value replacement) {
  LLVMReplaceAllUsesWith(instruction, replacement);
  LLVMInstructionEraseFromParent(instruction);
}

Value callee_of(Value value) {
  if (!LLVMIsACallInst(value) && !LLVMIsAInvokeInst(value)) return NULL;
  Value callee = LLVMIsAFunction(LLVMGetCalledValue(value));
  return callee && LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(value) ? callee : NULL;
}

const char *callee_name(Value value) {
  Value callee = callee_of(value);
  return callee ? name_of(callee) : "";
}

const char *assembly_of(Value value) {
  if (!LLVMIsACallInst(value) || !LLVMIsAInlineAsm(LLVMGetCalledValue(value))) return NULL;
  size_t length = 0;
  return LLVMGetInlineAsmAsmString(LLVMGetCalledValue(value), &length);
}

bool is_lifetime_marker(Value value) { return starts_with(callee_name(value), "llvm.lifetime."); }

const char *string_in(Value global) {
  while (LLVMIsAConstantExpr(global)) global = operand(global, 0);
  size_t length = 0;
  Value text = LLVMGetInitializer(global);
  return LLVMIsAConstantDataArray(text) ? LLVMGetAsString(text, &length) : "";
}

static unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}
static LLVMContextRef context_of(Value value) { return LLVMGetTypeContext(LLVMTypeOf(value)); }

static unsigned tag_kind(Value instruction, const char *name) {
  return LLVMGetMDKindIDInContext(LLVMGetValueContext(instruction), name, strlen(name));
}

void add_tag(Value instruction, const char *name) {
  LLVMContextRef context = LLVMGetValueContext(instruction);
  LLVMSetMetadata(instruction, tag_kind(instruction, name),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
}

bool has_tag(Value instruction, const char *name) {
  return LLVMGetMetadata(instruction, tag_kind(instruction, name));
}

LLVMAttributeRef attribute_at(Value function, LLVMAttributeIndex index, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

LLVMAttributeRef argument_attribute(Value call, unsigned index, const char *name) {
  return LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind(name));
}

void add_attribute(Value function, const char *name) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), 0));
}

void remove_attribute(Value function_or_call, LLVMAttributeIndex index, const char *name) {
  if (LLVMIsAFunction(function_or_call))
    LLVMRemoveEnumAttributeAtIndex(function_or_call, index, attribute_kind(name));
  else
    LLVMRemoveCallSiteEnumAttribute(function_or_call, index, attribute_kind(name));
}

bool has_text_attribute(Value function, const char *key) {
  return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
}

void set_text_attribute(Value function, const char *key, const char *text) {
  LLVMAddAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMCreateStringAttribute(context_of(function), key, strlen(key), text, strlen(text)));
}

void remove_text_attribute(Value function, const char *key) {
  LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
}

unsigned parameter_index(Value parameter) {
  unsigned index = 0;
  while ((parameter = LLVMGetPreviousParam(parameter))) ++index;
  return index;
}

Type by_value_type(Value value) {
  if (!LLVMIsAArgument(value)) return NULL;
  LLVMAttributeRef attribute = attribute_at(LLVMGetParamParent(value), parameter_index(value) + 1, "byval");
  return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

GepTerm *gep_terms(LLVMTargetDataRef layout, Value gep) {
  GepTerm *terms = NULL;
  Type type = LLVMGetGEPSourceElementType(gep);
  for (int position = 1; position < LLVMGetNumOperands(gep); ++position) {
    GepTerm term = {.index = operand(gep, position)};
    int64_t index = 0;
    bool is_constant = constant_value(term.index, &index);
    if (position > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      term = (GepTerm){.constant = (int64_t)LLVMOffsetOfElement(layout, type, index)};
      type = LLVMStructGetTypeAtIndex(type, index);
    } else {
      if (position > 1) type = LLVMGetElementType(type);
      term.stride = (int64_t)LLVMABISizeOfType(layout, type);
      if (is_constant) term = (GepTerm){.constant = (int64_t)((uint64_t)index * term.stride)};
    }
    arrput(terms, term);
  }
  return terms;
}

bool gep_constant_offset(LLVMTargetDataRef layout, Value gep, int64_t *offset) {
  GepTerm *terms = gep_terms(layout, gep);
  bool is_constant = true;
  *offset = 0;
  FOR_EACH(term, terms)
    is_constant &= !term->index && !__builtin_add_overflow(*offset, term->constant, offset);
  arrfree(terms);
  return is_constant;
}
