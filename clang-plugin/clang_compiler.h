// The pass's view of the compiler, backed by Clang.
#pragma once

#include "pass.h"
#include "private_code.h"

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/SpecialCaseList.h>

struct ClangCompiler : Compiler {
  ClangCompiler(clang::CompilerInstance &instance, const std::vector<std::string> &options);

  void error(const llvm::Twine &text) const;
  void read_option(llvm::StringRef option);
  void read_ignore_list(llvm::StringRef path);

  clang::CompilerInstance &instance;
  std::unique_ptr<PrivateCode> private_code; // Null if this run gives no warnings.
  std::string runtime, records;
  std::vector<const char *> folders;
  std::vector<std::unique_ptr<llvm::SpecialCaseList>> ignore_lists;
};
