#include "ignore_lists.h"

#include "common/array.h"
#include "ir/ir.h"
#include "ir/shim.h"
#include "shim.h"

#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

static const char *without_byte_order_mark(const char *text) {
  static const char mark[] = "\xef\xbb\xbf";
  return starts_with(text, mark) ? text + strlen(mark) : text;
}

void read_ignore_list(Compiler *compiler, const char *path) {
  LLVMMemoryBufferRef file = NULL;
  char *problem = NULL;
  if (!LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &problem)) {
    CaseList *list = shim_parse_case_list(without_byte_order_mark(LLVMGetBufferStart(file)), &problem);
    if (list) arrput(compiler->ignore_lists, list);
    LLVMDisposeMemoryBuffer(file);
  }
  if (problem) compiler->error(compiler, "cannot read the ignore list %s: %s", path, problem);
  LLVMDisposeMessage(problem);
}

static bool is_listed(const Compiler *compiler, const char *prefix, const char *name) {
  FOR_EACH(list, compiler->ignore_lists)
    if (shim_case_list_has(*list, "gpubounds", prefix, name)) return true;
  return false;
}

bool is_on_ignore_list(const Compiler *compiler, const Location *location) {
  if (!compiler->ignore_lists) return false;
  char *name = shim_demangle(location->function);
  *strchrnul(name, '(') = '\0';
  const char *space = strrchr(name, ' ');
  bool is_ignored = is_listed(compiler, "src", location->file) ||
                    is_listed(compiler, "fun", location->function) || is_listed(compiler, "fun", name) ||
                    is_listed(compiler, "fun", space ? space + 1 : "");
  free(name);
  return is_ignored;
}
