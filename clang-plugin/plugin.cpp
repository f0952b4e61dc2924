// The entry point of `-fplugin=gpubounds.so`: attaches to Clang what frontend/setup.h asks for.
#include "annotator.h"
#include "body_skipper.h"
#include "clang_compiler.h"
#include "compatibility.h"
#include "tables.h"
#include "textures.h"

#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>

namespace {

// The back end asks this before each optional pass.
struct Gate : llvm::OptPassGate {
  llvm::Module *module = nullptr;

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) const override {
    const llvm::Function *function =
        unit.consume_front("function (") ? module->getFunction(unit.drop_back()) : nullptr;
    return !function ||
           !llvm::is_contained(
               llvm::split(function->getFnAttribute(SKIPPED_PASSES_ATTRIBUTE).getValueAsString(), ','), pass);
  }
} gate;

struct Pass : llvm::PassInfoMixin<Pass> {
  std::shared_ptr<ClangCompiler> compiler;

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses) const {
    auto &functions = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
    functions.clear();
    compiler->simplifier = reinterpret_cast<Simplifier *>(&functions);
    gpubounds_instrument(llvm::wrap(&module), compiler.get());
    gate.module = &module;
    if (!module.getContext().getOptPassGate().isEnabled()) module.getContext().setOptPassGate(gate);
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

struct LoopPass : llvm::PassInfoMixin<LoopPass> {
  static llvm::PreservedAnalyses run(llvm::Loop &loop, llvm::LoopAnalysisManager & /*analyses*/,
                                     llvm::LoopStandardAnalysisResults &results,
                                     llvm::LPMUpdater & /*updater*/) {
    gpubounds_prepare_loop(reinterpret_cast<const Loop *>(&loop),
                           results.SE.getSmallConstantTripCount(&loop));
    return llvm::PreservedAnalyses::all();
  }
};

// Passes from the action that runs before Clang's own to the one that runs after it.
std::shared_ptr<ClangCompiler> next_compiler;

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
        else if (!compiler->only_warns)
          builder.registerLateLoopOptimizationsEPCallback(
              [](llvm::LoopPassManager &passes, llvm::OptimizationLevel) { passes.addPass(LoopPass()); });
      });
}

// Source locations and the ends of scopes reach the IR without -g and at -O0. The host also keeps its line
// tables, for backtraces.
void keep_source_information(clang::CodeGenOptions &code, bool is_device) {
  if (code.getDebugInfo() <= llvm::codegenoptions::LocTrackingOnly)
    code.setDebugInfo(is_device ? llvm::codegenoptions::LocTrackingOnly
                                : llvm::codegenoptions::DebugLineTablesOnly);
  if (is_device) code.SanitizeAddressUseAfterScope = true;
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
    const Setup &setup = compiler->setup;
    const bool is_device = instance.getLangOpts().CUDAIsDevice;
    clang::Preprocessor &preprocessor = instance.getPreprocessor();
    preprocessor.setPredefines(
        OwnedText(extend_predefines(compiler.get(), &setup, preprocessor.getPredefines().c_str())).get());
    if (setup.respells) attach_respeller(instance);
    if (setup.runs_pass) attach_pass(compiler);
    if (setup.adds_checks) keep_source_information(instance.getCodeGenOpts(), is_device);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    if (setup.adapts_code) consumers.push_back(create_table_mover());
    if (setup.adapts_code) consumers.push_back(create_texture_loader());
    if (setup.skips_bodies) consumers.push_back(create_body_skipper(instance));
    if (setup.adds_checks && is_device) consumers.push_back(create_annotator());
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  std::vector<std::string> options;
};

void warn_without_pass(ClangCompiler &compiler) {
  if (!compiler.setup.warns_privately || compiler.instance.getDiagnostics().hasUncompilableErrorOccurred())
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
