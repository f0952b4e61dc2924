#include "shim.h"

#include <llvm-c/Core.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SpecialCaseList.h>

CaseList *shim_parse_case_list(const char *text, char **problem) {
  std::string message;
  auto list = llvm::SpecialCaseList::create(llvm::MemoryBuffer::getMemBufferCopy(text).get(), message);
  if (!list) *problem = LLVMCreateMessage(message.c_str());
  return reinterpret_cast<CaseList *>(list.release());
}

bool shim_case_list_has(const CaseList *list, const char *section, const char *prefix, const char *name) {
  return reinterpret_cast<const llvm::SpecialCaseList *>(list)->inSection(section, prefix, name);
}
