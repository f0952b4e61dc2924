// The entry point of `-fplugin=gpubounds.so`: reads the options, and attaches the annotator and the pass.
#include "annotator.h"
#include "clang_compiler.h"

#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>

namespace {

struct Pass : llvm::PassInfoMixin<Pass> {
  std::shared_ptr<ClangCompiler> compiler;

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses) const {
    auto &functions = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
    functions.clear();
    compiler->simplifier = reinterpret_cast<Simplifier *>(&functions);
    gpubounds_instrument(llvm::wrap(&module), compiler.get());
    if (llvm::verifyModule(module, &llvm::errs()))
      llvm::reportFatalInternalError("gpubounds produced invalid IR");
    return llvm::PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }
};

class Action : public clang::PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const clang::CompilerInstance & /*instance*/,
                 const std::vector<std::string> &given) override {
    options = given;
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &instance,
                                                        llvm::StringRef /*file*/) override {
    auto compiler = std::make_shared<ClangCompiler>(instance, options);
    clang::CodeGenOptions &code = instance.getCodeGenOpts();
    const bool is_device = instance.getLangOpts().CUDAIsDevice;
    if (code.DisableLLVMPasses)
      compiler->error(
          "-save-temps and -disable-llvm-passes would leave the program unchecked; build without them");
    // Source locations and the ends of scopes reach the IR without -g and at -O0.
    // The host also keeps its line tables, for backtraces.
    if (code.getDebugInfo() <= llvm::codegenoptions::LocTrackingOnly)
      code.setDebugInfo(is_device ? llvm::codegenoptions::LocTrackingOnly
                                  : llvm::codegenoptions::DebugLineTablesOnly);
    if (is_device) code.SanitizeAddressUseAfterScope = true;
    code.PassBuilderCallbacks.emplace_back([compiler](llvm::PassBuilder &builder) {
      builder.registerPipelineStartEPCallback(
          [compiler](llvm::ModulePassManager &passes, llvm::OptimizationLevel) {
            passes.addPass(Pass{{}, compiler});
          });
    });
    clang::Preprocessor &preprocessor = instance.getPreprocessor();
    preprocessor.setPredefines("#define __GPUBOUNDS__ 1\n" + preprocessor.getPredefines());
    return is_device ? create_annotator() : std::make_unique<clang::ASTConsumer>();
  }

  std::vector<std::string> options;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): Clang finds plugins in no other way.
const clang::FrontendPluginRegistry::Add<Action> registration("gpubounds",
                                                              "Checks the memory accesses of CUDA code");

} // namespace
