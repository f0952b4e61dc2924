// Generates IR of the translation unit that only the warnings read. The device's compiler run parses the
// host's code too, so it can see both sides of a launch.
#pragma once

#include "architecture_uses.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <deque>
#include <llvm/Analysis/CGSCCPassManager.h>
#include <llvm/Analysis/LoopAnalysisManager.h>
#include <llvm/IR/LLVMContext.h>

class PrivateCode {
public:
  explicit PrivateCode(clang::CompilerInstance &instance);

  // Remembers what the parser hands over, and calls `at_end` when the translation unit is complete.
  std::unique_ptr<clang::ASTConsumer> create_recorder(std::function<void()> at_end);

  // The modules live as long as this object, and are null if Clang cannot generate them.
  llvm::Module *host_module();
  // Annotates the AST, so the real code must have been generated before.
  llvm::Module *device_module();

  llvm::FunctionAnalysisManager &analyses() { return function_analyses; }

private:
  class Recorder;

  void replay(clang::ASTConsumer &consumer);
  clang::CodeGenerator &generate();
  void describe_functions(clang::CodeGenerator &host);
  void link_libdevice(llvm::Module &module) const;

  clang::CompilerInstance &instance;
  ArchitectureUses *architecture_uses;
  std::deque<std::function<void(clang::ASTConsumer &)>> events;
  clang::CodeGenOptions options;
  llvm::LLVMContext context;
  std::vector<std::unique_ptr<clang::CodeGenerator>> generators;
  llvm::LoopAnalysisManager loop_analyses;
  llvm::FunctionAnalysisManager function_analyses;
  llvm::CGSCCAnalysisManager call_graph_analyses;
  llvm::ModuleAnalysisManager module_analyses;
};
