// The pass, as the Clang plugin calls it.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The annotation that the plugin puts on a member array is this, its size, a space and its name.
#define MEMBER_ANNOTATION "gpubounds.member "
// The annotation on a local variable is this and its name.
#define VARIABLE_ANNOTATION "gpubounds.variable "

typedef struct {
  const char *function; // Mangled.
  const char *file;
  unsigned line, column;
  bool is_library;
} Location;

typedef struct Compiler Compiler;

// What the pass needs from the compiler that runs it.
struct Compiler {
  struct Simplifier *simplifier;
  const char *runtime_path;
  const char *const *system_folders;
  size_t system_folder_count;
  bool is_relocatable; // -fgpu-rdc
  bool wants_warnings;
  bool lists_unchecked;
  bool explains;
  void (*warn)(const Compiler *compiler, const Location *location, const char *text);
  void (*note)(const Compiler *compiler, const Location *location, const char *text);
  void (*remark)(const Compiler *compiler, const Location *location, const char *text);
  bool (*ignores)(const Compiler *compiler, const Location *location);
};

void gpubounds_instrument(LLVMModuleRef module, const Compiler *compiler);

#ifdef __cplusplus
}
#endif
