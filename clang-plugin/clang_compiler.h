// The pass's view of the compiler, backed by Clang.
#pragma once

#include "private_code.h"
#include "rules.h"

#include <clang/Frontend/CompilerInstance.h>

struct ClangCompiler : Compiler {
  ClangCompiler(clang::CompilerInstance &instance, std::vector<std::string> options);

  clang::CompilerInstance &instance;
  const std::vector<std::string> options;
  Setup setup;
  std::unique_ptr<PrivateCode> private_code; // Null if this run gives no warnings.
  std::vector<const char *> folders;
};
