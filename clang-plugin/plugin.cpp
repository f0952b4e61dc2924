// The entry point of `-fplugin=gpubounds.so`: reads the options, and attaches the annotator and the pass.
#include "annotator.h"
#include "clang_compiler.h"
#include "compatibility.h"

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

struct LatePass : llvm::PassInfoMixin<LatePass> {
  std::shared_ptr<ClangCompiler> compiler;

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager & /*analyses*/) const {
    gpubounds_instrument_late(llvm::wrap(&module), compiler.get());
    return llvm::PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }
};

// Passes from the action that runs before Clang's own to the one that runs after it.
std::shared_ptr<ClangCompiler> next_compiler;

bool instruments(const ClangCompiler &compiler) {
  return !compiler.only_warns &&
         compiler.instance.getFrontendOpts().ProgramAction != clang::frontend::ParseSyntaxOnly;
}

void attach_pass(const std::shared_ptr<ClangCompiler> &compiler) {
  compiler->instance.getCodeGenOpts().PassBuilderCallbacks.emplace_back(
      [compiler](llvm::PassBuilder &builder) {
        builder.registerPipelineStartEPCallback(
            [compiler](llvm::ModulePassManager &passes, llvm::OptimizationLevel) {
              passes.addPass(Pass{{}, compiler});
            });
        if (!compiler->instance.getLangOpts().CUDAIsDevice)
          builder.registerOptimizerEarlyEPCallback(
              [compiler](llvm::ModulePassManager &passes, llvm::OptimizationLevel, llvm::ThinOrFullLTOPhase) {
                passes.addPass(LatePass{{}, compiler});
              });
      });
}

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
    next_compiler = compiler;
    clang::Preprocessor &preprocessor = instance.getPreprocessor();
    preprocessor.setPredefines(
        (compiler->only_warns ? "#define __GPUBOUNDS_WARNINGS_ONLY__ 1\n" : "#define __GPUBOUNDS__ 1\n") +
        preprocessor.getPredefines());
    // The compatibility header leaves marks which the pass must turn into code, even if it adds no checks.
    if (instruments(*compiler) || stands_in_for_nvcc(instance)) attach_pass(compiler);
    if (!instruments(*compiler)) return std::make_unique<clang::ASTConsumer>();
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
    return is_device ? create_annotator() : std::make_unique<clang::ASTConsumer>();
  }

  std::vector<std::string> options;
};

void warn_without_pass(ClangCompiler &compiler) {
  if (instruments(compiler) || compiler.instance.getDiagnostics().hasUncompilableErrorOccurred() ||
      compiler.instance.getFrontendOpts().ProgramAction == clang::frontend::GeneratePCH)
    return;
  compiler.simplifier = compiler.host_simplifier;
  if (llvm::Module *module = compiler.private_code->device_module())
    gpubounds_warn(llvm::wrap(module), &compiler);
}

// Its presence also makes Clang keep the AST while the pass runs.
class WarningAction : public clang::PluginASTAction {
  ActionType getActionType() override { return AddAfterMainAction; }

  bool ParseArgs(const clang::CompilerInstance & /*instance*/,
                 const std::vector<std::string> & /*given*/) override {
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance & /*instance*/,
                                                        llvm::StringRef /*file*/) override {
    const std::shared_ptr<ClangCompiler> compiler = std::move(next_compiler);
    if (!compiler->private_code) return std::make_unique<clang::ASTConsumer>();
    return compiler->private_code->create_recorder([compiler] { warn_without_pass(*compiler); });
  }
};

// NOLINTBEGIN(bugprone-throwing-static-initialization): Clang finds plugins in no other way.
const clang::FrontendPluginRegistry::Add<Action> registration("gpubounds",
                                                              "Checks the memory accesses of CUDA code");
const clang::FrontendPluginRegistry::Add<WarningAction>
    second_registration("gpubounds_warnings", "Shows the host's code to gpubounds");
// NOLINTEND(bugprone-throwing-static-initialization)

} // namespace
