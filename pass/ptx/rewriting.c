#include "rewriting.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

unsigned add_input(Rewrite *rewrite, Value value) {
  arrput(rewrite->inputs, value);
  return rewrite->operand_count++;
}

void replace_text(Rewrite *rewrite, PtxText old, const char *format, ...) {
  Replacement replacement = {.old = old};
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&replacement.text, format, arguments) < 0) abort();
  va_end(arguments);
  arrput(rewrite->replacements, replacement);
}

static void append(char **text, const char *start, size_t length) {
  if (length) memcpy(arraddnptr(*text, length), start, length);
}

static char *new_text(const Rewrite *rewrite) {
  const char *source = assembly_of(rewrite->call);
  char *text = NULL;
  size_t done = 0;
  FOR_EACH(replacement, rewrite->replacements) {
    append(&text, source + done, replacement->old.start - rewrite->program->text - done);
    append(&text, replacement->text, strlen(replacement->text));
    done = replacement->old.end - rewrite->program->text;
  }
  append(&text, source + done, strlen(source + done));
  return text;
}

// Inputs come before clobbers.
static char *new_constraints(const Rewrite *rewrite) {
  const char *old = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(rewrite->call), &(size_t){0});
  const char *clobbers = strchrnul(old, '~');
  char *text = NULL;
  append(&text, old, clobbers - old - (*clobbers && clobbers > old));
  FOR_EACH(input, rewrite->inputs) {
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(*input));
    if (text) arrput(text, ',');
    arrput(text, bits == 1 ? 'b' : bits == 32 ? 'r' : 'l');
  }
  if (*clobbers) arrput(text, ',');
  append(&text, clobbers, strlen(clobbers));
  return text;
}

static Value new_assembly(const Rewrite *rewrite) {
  Type *types = NULL;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(rewrite->call); ++i)
    arrput(types, LLVMTypeOf(operand(rewrite->call, i)));
  FOR_EACH(input, rewrite->inputs) arrput(types, LLVMTypeOf(*input));
  char *text = new_text(rewrite);
  char *constraints = new_constraints(rewrite);
  Value assembly = LLVMGetInlineAsm(LLVMFunctionType(LLVMTypeOf(rewrite->call), types, arrlen(types), false),
                                    text, arrlen(text), constraints, arrlen(constraints),
                                    LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(rewrite->call)), false,
                                    LLVMInlineAsmDialectATT, false);
  arrfree(types);
  arrfree(text);
  arrfree(constraints);
  return assembly;
}

Value finish_rewrite(Rewrite *rewrite) {
  Value call = rewrite->inputs ? shim_extend_call(rewrite->call, new_assembly(rewrite), rewrite->inputs,
                                                  arrlen(rewrite->inputs))
                               : rewrite->call;
  FOR_EACH(replacement, rewrite->replacements) free(replacement->text);
  arrfree(rewrite->replacements);
  arrfree(rewrite->inputs);
  return call;
}
