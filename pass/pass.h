// The pass, as the Clang plugin calls it.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Loop Loop;

// The annotation that the plugin puts on a member array is this, its size, a space and its name.
#define MEMBER_ANNOTATION "gpubounds.member "
// The annotation on a local variable is this and its name.
#define VARIABLE_ANNOTATION "gpubounds.variable "

// Attributes of the host's functions.
#define LIBRARY_ATTRIBUTE "gpubounds.library" // It is from a system header.
#define KERNEL_ATTRIBUTE "gpubounds.kernel"   // It launches the kernel that the value names.
#define DEVICE_ATTRIBUTE "gpubounds.device"   // Only the device can call it.
// The host's compiler run reads it differently. As named metadata, it says so of any part of the file.
#define ARCHITECTURE_ATTRIBUTE "gpubounds.architecture"

// On a device function: passes of the back end to leave out, with commas between them.
#define SKIPPED_PASSES_ATTRIBUTE "gpubounds.skipped-passes"

typedef struct {
  const char *function; // Mangled.
  const char *file;
  unsigned line, column;
  unsigned function_line; // Where the function's name stands. Only the warnings set it.
  bool is_library;
} Location;

typedef struct Compiler Compiler;

// What the pass needs from the compiler that runs it.
struct Compiler {
  struct Simplifier *simplifier;
  struct Simplifier *host_simplifier; // For the module that `host_code` gives.
  const char *runtime_path;
  const char *const *system_folders;
  size_t system_folder_count;
  bool is_relocatable; // -fgpu-rdc
  bool makes_module;   // Device code alone, which a program without the runtime may load.
  bool wants_warnings;
  bool only_warns;
  uint32_t silenced_kinds;  // One bit for each FaultKind.
  const char *records_path; // If it is set, findings go there instead of becoming warnings.
  bool lists_unchecked;
  bool explains;
  const char *disabled_steps, *dumped_steps; // Names from pipeline.c, with commas between them. Or null.
  struct CaseList **ignore_lists;
  __attribute__((format(printf, 2, 3))) void (*error)(const Compiler *compiler, const char *format, ...);
  void (*warn)(const Compiler *compiler, const Location *location, const char *text);
  // A warning that -Werror leaves one.
  void (*advise)(const Compiler *compiler, const Location *location, const char *text);
  void (*note)(const Compiler *compiler, const Location *location, const char *text);
  void (*remark)(const Compiler *compiler, const Location *location, const char *text);
  bool (*ignores)(const Compiler *compiler, const Location *location);
  // The caller frees the result, which is empty if there is no such line.
  char *(*source_line)(const Compiler *compiler, const char *file, unsigned number);
  // While the device's code is compiled: the host's, for the warnings to read. Null if it cannot be had.
  LLVMModuleRef (*host_code)(const Compiler *compiler);
};

void gpubounds_instrument(LLVMModuleRef module, const Compiler *compiler);
// A second step for the host's code, once it is simplified.
void gpubounds_instrument_late(LLVMModuleRef module, const Compiler *compiler);
// For each loop of device code, before the optimiser unrolls it.
void gpubounds_prepare_loop(const Loop *loop, unsigned trips);
// Only gives the warnings. The module is device code, and is of no use afterwards.
void gpubounds_warn(LLVMModuleRef module, const Compiler *compiler);

#ifdef __cplusplus
}
#endif
