// The rules for single declarations: what the pass is told of them, and where a variable is placed.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *name;
  int64_t array_size; // In bytes. Zero for a member that is no array.
  bool is_last, is_in_union;
} MemberFacts;

// The annotation that bounds accesses by the member, or null. The caller frees it.
char *member_annotation(MemberFacts member);

// Clang's builtins such as __builtin_memcpy take their alignment from the argument's type, but need none.
bool builtin_ignores_alignment(const char *name);

// Clang puts const variables, the host's too, into the GPU's 64 KiB of constant memory, where nvcc puts only
// __constant__ ones. Says whether one of those belongs in global memory.
bool is_too_large_for_constant_memory(int64_t size);

typedef struct {
  bool is_in_source; // Clang makes up the others. Nothing more is known of those.
  bool is_in_system_header, is_builtin;
  bool is_for_device, is_for_host;
  bool depends_on_architecture;
  const char *kernel; // The mangled name of the kernel that it launches, or null.
} FunctionFacts;

// Gives a function of the host's private module the attributes that pass.h lists.
void describe_host_function(LLVMValueRef function, FunctionFacts facts);
