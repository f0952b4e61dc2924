#include "unit.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>

Unit unit_open(LLVMModuleRef module, const Compiler *compiler) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  Unit unit = {.module = module,
               .context = context,
               .layout = LLVMGetModuleDataLayout(module),
               .builder = LLVMCreateBuilderInContext(context),
               .compiler = compiler,
               .i1 = LLVMInt1TypeInContext(context),
               .i8 = LLVMInt8TypeInContext(context),
               .i32 = LLVMInt32TypeInContext(context),
               .i64 = LLVMInt64TypeInContext(context),
               .pointer = LLVMPointerTypeInContext(context, 0)};
  sh_new_arena(unit.texts);
  FOR_FUNCTIONS(function, module) {
    shim_keep_linkage_name(function);
    if (attribute_at(function, LLVMAttributeFunctionIndex, "disable_sanitizer_instrumentation"))
      shput(unit.texts, name_of(function), true);
  }
  return unit;
}

void unit_close(Unit *unit) {
  LLVMDisposeBuilder(unit->builder);
  hmfree(unit->files);
  shfree(unit->texts);
}

const char *unit_text(Unit *unit, const char *text, size_t length) {
  char *key = strndup(length ? text : "", length);
  if (shgeti(unit->texts, key) < 0) shput(unit->texts, key, false);
  const char *kept = shgetp(unit->texts, key)->key;
  free(key);
  return kept;
}

void unit_link(Unit *unit, const char *bitcode, size_t size) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode, size, "gpubounds", false);
  LLVMModuleRef library = NULL;
  if (LLVMParseBitcodeInContext2(unit->context, buffer, &library)) abort();
  LLVMDisposeMemoryBuffer(buffer);
  shim_drop_named_metadata(library); // Its module flags may clash with the user's.
  LLVMSetTarget(library, LLVMGetTarget(unit->module));
  LLVMSetModuleDataLayout(library, unit->layout);

  const char **defined = NULL;
  FOR_FUNCTIONS(function, library) {
    remove_text_attribute(function, "target-cpu");
    remove_text_attribute(function, "target-features");
    remove_text_attribute(function, "tune-cpu");
    if (LLVMIsDeclaration(function)) continue;
    if (!starts_with(name_of(function), PRIVATE_PREFIX))
      set_name(function, PRIVATE_PREFIX, name_of(function));
    arrput(defined, unit_text(unit, name_of(function), strlen(name_of(function))));
  }
  if (LLVMLinkModules2(unit->module, library)) abort();
  FOR_EACH(name, defined) LLVMSetLinkage(LLVMGetNamedFunction(unit->module, *name), LLVMInternalLinkage);
  // At -O0 nothing else removes the ones that are not called.
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH(name, defined) {
      Value function = LLVMGetNamedFunction(unit->module, *name);
      if (!function || LLVMGetFirstUse(function)) continue;
      LLVMDeleteFunction(function);
      changed = true;
    }
  }
  arrfree(defined);
}

// PTX spells out each element in decimal, so words are shorter than bytes.
Value unit_words(Unit *unit, const void *bytes, size_t size) {
  size_t padded = (size + 7) / 8 * 8;
  char *copy = calloc(padded + 1, 1);
  if (size) memcpy(copy, bytes, size);
  Value contents = LLVMConstDataArray(unit->i64, copy, padded);
  free(copy);
  return contents;
}

Value unit_constant(Unit *unit, const char *name, Value contents, unsigned space) {
  Value global = LLVMAddGlobalInAddressSpace(unit->module, LLVMTypeOf(contents), name, space);
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, 8);
  return global;
}

Value unit_data(Unit *unit, const char *name, const void *bytes, size_t size, unsigned space) {
  return unit_constant(unit, name, unit_words(unit, bytes, size), space);
}
