#include "calls.h"

#include "accesses.h"
#include "markers.h"
#include "ptx/opcodes.h"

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
