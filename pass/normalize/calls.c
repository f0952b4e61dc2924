#include "calls.h"

#include "accesses.h"
#include "markers.h"
#include "ptx/opcodes.h"
#include "roots.h"

#include <string.h>

bool is_direct_call(LLVMUseRef use) {
  Value user = LLVMGetUser(use);
  return callee_of(user) && LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) == use;
}

bool is_address_taken(Value function) {
  shim_drop_dead_constant_users(function);
  FOR_USES(use, function)
    if (!is_direct_call(use)) return true;
  return false;
}

static bool is_built_in(Value callee) {
  const char *name = name_of(callee);
  return LLVMGetIntrinsicID(callee) || starts_with(name, "__") || starts_with(name, MARKER_PREFIX) ||
         !strcmp(name, "vprintf") || !strcmp(name, "malloc") || !strcmp(name, "free");
}

// A device function may have been given its caller's variables.
static bool may_be_variable(Value root) {
  return LLVMIsAGlobalVariable(root) || LLVMIsAAllocaInst(root) || by_value_type(root) ||
         (LLVMIsAArgument(root) && !is_kernel(LLVMGetParamParent(root)));
}

bool may_pass_variable(Value call) {
  bool answer = false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i) {
    Value *roots = is_pointer(operand(call, i)) ? roots_of(operand(call, i)) : NULL;
    FOR_EACH(root, roots) answer |= may_be_variable(*root);
    arrfree(roots);
  }
  return answer;
}

bool passes_variable_to_other_file(const Unit *unit, Value call) {
  Value callee = LLVMIsACallInst(call) ? callee_of(call) : NULL;
  return unit->compiler->is_relocatable && callee && LLVMIsDeclaration(callee) && *name_of(callee) &&
         !is_built_in(callee) && !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)) &&
         may_pass_variable(call);
}

bool calls_unknown_code(Value function) {
  FOR_INSTRUCTIONS(call, function) {
    if (!LLVMIsACallInst(call) || assembly_of(call)) continue;
    if (!callee_of(call) || (LLVMIsDeclaration(callee_of(call)) && !is_built_in(callee_of(call))))
      return true;
  }
  return false;
}

bool calls_other_functions(Value function) {
  FOR_INSTRUCTIONS(call, function)
    if (callee_of(call) && !LLVMIsDeclaration(callee_of(call)) && !is_libdevice(callee_of(call))) return true;
  return calls_unknown_code(function);
}

bool is_heap_call(Value call) {
  return !strcmp(callee_name(call), "malloc") || !strcmp(callee_name(call), "free");
}

bool uses_heap(Value function) {
  FOR_INSTRUCTIONS(instruction, function)
    if (is_heap_call(instruction)) return true;
  return false;
}

bool is_mention(Value instruction, const char *text) {
  return strstr(assembly_of(instruction) ? assembly_of(instruction) : callee_name(instruction), text);
}

bool mentions(Value function, const char *text) {
  FOR_INSTRUCTIONS(instruction, function)
    if (is_mention(instruction, text)) return true;
  return false;
}

static bool ptx_may_wait_or_end(const char *assembly) {
  PtxProgram program = ptx_parse(assembly);
  bool answer = false;
  FOR_EACH(statement, program.statements)
    answer |= statement->kind == PTX_INSTRUCTION && may_wait_or_end(statement->opcode);
  ptx_destroy(&program);
  return answer;
}

bool call_may_wait_or_end(Value instruction) {
  if (!LLVMIsACallInst(instruction)) return false;
  if (assembly_of(instruction)) return ptx_may_wait_or_end(assembly_of(instruction));
  Value callee = callee_of(instruction);
  if (!callee) return true;
  if (LLVMGetIntrinsicID(callee))
    return attribute_at(callee, LLVMAttributeFunctionIndex, "convergent") ||
           attribute_at(callee, LLVMAttributeFunctionIndex, "noreturn");
  return !is_libdevice(callee) && !starts_with(name_of(callee), MARKER_PREFIX) &&
         !starts_with(name_of(callee), PRIVATE_PREFIX);
}
