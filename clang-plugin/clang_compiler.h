// The pass's view of the compiler, backed by Clang.
#pragma once

#include "pass.h"

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/SpecialCaseList.h>

struct ClangCompiler : Compiler {
  ClangCompiler(clang::CompilerInstance &instance, const std::vector<std::string> &options);

  void error(const llvm::Twine &text) const;
  void read_ignore_list(llvm::StringRef path);

  clang::CompilerInstance &instance;
  std::string runtime;
  std::vector<const char *> folders;
  std::vector<std::unique_ptr<llvm::SpecialCaseList>> ignore_lists;
};
