// The module being compiled, with what every step needs to read and extend it.
#pragma once

#include "ir.h"
#include "memo.h"
#include "pass.h"

#define PRIVATE_PREFIX "__gpubounds_"

typedef struct {
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMTargetDataRef layout;
  LLVMBuilderRef builder;
  const Compiler *compiler;
  Type i1, i8, i32, i64, pointer;
  Memo files; // By DIFile.
  uint64_t hidden_zeros;
  struct {
    char *key;
    bool value; // Whether a function of this name is exempt from checks.
  } *texts;
} Unit;

Unit unit_open(LLVMModuleRef module, const Compiler *compiler);
void unit_close(Unit *unit);

// A copy that lives as long as the unit. Equal texts give the same pointer.
const char *unit_text(Unit *unit, const char *text, size_t length);

// Links in a bitcode library. Its functions become private to the module, and take on its target.
void unit_link(Unit *unit, const char *bitcode, size_t size);

// An array of words that holds `size` bytes.
Value unit_words(Unit *unit, const void *bytes, size_t size);
// A private global.
Value unit_constant(Unit *unit, const char *name, Value contents, unsigned space);
// Both in one.
Value unit_data(Unit *unit, const char *name, const void *bytes, size_t size, unsigned space);
