#include "declarations.h"

#include "pass.h"

#include <inttypes.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONSTANT_SIZE_LIMIT = 4096 };

// A trailing array may be longer than it is declared, and so may any member of a union.
char *member_annotation(MemberFacts member) {
  if (!member.array_size || member.is_last || member.is_in_union) return NULL;
  char *text = NULL;
  if (asprintf(&text, MEMBER_ANNOTATION "%" PRId64 " %s", member.array_size, member.name) < 0) abort();
  return text;
}

bool builtin_ignores_alignment(const char *name) { return strstr(name, "mem"); }

bool is_too_large_for_constant_memory(int64_t size) { return size > CONSTANT_SIZE_LIMIT; }

void describe_host_function(LLVMValueRef function, FunctionFacts facts) {
  if (facts.is_in_source ? facts.is_in_system_header || facts.is_builtin : LLVMIsDeclaration(function))
    LLVMAddTargetDependentFunctionAttr(function, LIBRARY_ATTRIBUTE, "");
  if (facts.is_for_device && !facts.is_for_host)
    LLVMAddTargetDependentFunctionAttr(function, DEVICE_ATTRIBUTE, "");
  if (facts.kernel)
    LLVMAddTargetDependentFunctionAttr(function, KERNEL_ATTRIBUTE, facts.kernel);
  else if (facts.depends_on_architecture)
    LLVMAddTargetDependentFunctionAttr(function, ARCHITECTURE_ATTRIBUTE, "");
}
