#include "private_code.h"

#include "annotator.h"
#include "rules.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>

using namespace clang;

PrivateCode::PrivateCode(CompilerInstance &instance) : instance(instance) {
  auto uses = std::make_unique<ArchitectureUses>(instance.getPreprocessor());
  architecture_uses = uses.get();
  instance.getPreprocessor().addPPCallbacks(std::move(uses));
  options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  options.DebugColumnInfo = true;
  options.SanitizeAddressUseAfterScope = true;
  options.DisableO0ImplyOptNone = true;
  options.MainFileName = instance.getCodeGenOpts().MainFileName;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(module_analyses);
  builder.registerFunctionAnalyses(function_analyses);
  builder.registerLoopAnalyses(loop_analyses);
  builder.crossRegisterProxies(loop_analyses, function_analyses, call_graph_analyses, module_analyses);
}

class PrivateCode::Recorder : public ASTConsumer {
public:
  Recorder(PrivateCode &code, std::function<void()> at_end) : code(code), at_end(std::move(at_end)) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    record(&ASTConsumer::HandleTopLevelDecl, group);
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *function) override {
    record(&ASTConsumer::HandleInlineFunctionDefinition, function);
  }
  void HandleTagDeclDefinition(TagDecl *tag) override { record(&ASTConsumer::HandleTagDeclDefinition, tag); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override {
    record(&ASTConsumer::HandleCXXStaticMemberVarInstantiation, variable);
  }
  void HandleVTable(CXXRecordDecl *type) override { record(&ASTConsumer::HandleVTable, type); }
  void HandleTranslationUnit(ASTContext & /*context*/) override { at_end(); }

private:
  template <class Handler, class Argument> void record(Handler handler, Argument argument) {
    code.events.emplace_back([=](ASTConsumer &consumer) { (consumer.*handler)(argument); });
  }

  PrivateCode &code;
  std::function<void()> at_end;
};

std::unique_ptr<ASTConsumer> PrivateCode::create_recorder(std::function<void()> at_end) {
  return std::make_unique<Recorder>(*this, std::move(at_end));
}

// Reading from a precompiled header can add events meanwhile.
void PrivateCode::replay(ASTConsumer &consumer) {
  for (size_t i = 0; i < events.size(); ++i) events[i](consumer);
}

CodeGenerator &PrivateCode::generate() {
  generators.push_back(CreateLLVMCodeGen(instance.getDiagnostics(), "gpubounds",
                                         instance.getVirtualFileSystemPtr(), instance.getHeaderSearchOpts(),
                                         instance.getPreprocessorOpts(), options, context));
  CodeGenerator &generator = *generators.back();
  generator.Initialize(instance.getASTContext());
  replay(generator);
  generator.HandleTranslationUnit(instance.getASTContext());
  return generator;
}

static std::string kernel_name(const FunctionDecl *kernel, MangleContext &mangler) {
  if (!mangler.shouldMangleDeclName(kernel)) return kernel->getNameAsString();
  std::string name;
  llvm::raw_string_ostream out(name);
  mangler.mangleName(GlobalDecl(kernel, KernelReferenceKind::Kernel), out);
  return name;
}

void PrivateCode::describe_functions(CodeGenerator &host) {
  const std::unique_ptr<MangleContext> mangler(instance.getASTContext().createMangleContext());
  if (architecture_uses->exist()) host.GetModule()->getOrInsertNamedMetadata(ARCHITECTURE_ATTRIBUTE);
  for (llvm::Function &function : *host.GetModule()) {
    FunctionFacts facts = {};
    std::string kernel;
    if (const auto *source = dyn_cast_or_null<FunctionDecl>(host.GetDeclForMangledName(function.getName()))) {
      facts.is_in_source = true;
      facts.is_in_system_header =
          instance.getSourceManager().isInSystemHeader(source->getFirstDecl()->getLocation());
      facts.is_builtin = source->getBuiltinID() || source->isReplaceableGlobalAllocationFunction();
      facts.is_for_device = source->hasAttr<CUDADeviceAttr>();
      facts.is_for_host = source->hasAttr<CUDAHostAttr>();
      if (source->hasAttr<CUDAGlobalAttr>())
        facts.kernel = (kernel = kernel_name(source, *mangler)).c_str();
      else
        facts.depends_on_architecture = source->hasBody(source) && architecture_uses->affect(source);
    }
    describe_host_function(llvm::wrap(&function), facts);
  }
}

// It is generated for the GPU's target, so a launch passes its arguments just as the kernel takes them.
// What that target lacks is no error in the user's program.
llvm::Module *PrivateCode::host_module() {
  LangOptions &language = instance.getLangOpts();
  DiagnosticsEngine &diagnostics = instance.getDiagnostics();
  const bool was_silent = diagnostics.getSuppressAllDiagnostics();
  const bool ignored_exceptions = language.IgnoreExceptions;
  diagnostics.setSuppressAllDiagnostics(true);
  language.CUDAIsDevice = false;
  language.IgnoreExceptions = true;
  CodeGenerator &host = generate();
  language.IgnoreExceptions = ignored_exceptions;
  language.CUDAIsDevice = true;
  diagnostics.setSuppressAllDiagnostics(was_silent);
  if (host.GetModule()) describe_functions(host);
  return host.GetModule();
}

void PrivateCode::link_libdevice(llvm::Module &module) const {
  for (const CodeGenOptions::BitcodeFileToLink &file : instance.getCodeGenOpts().LinkBitcodeFiles) {
    llvm::SMDiagnostic problem;
    std::unique_ptr<llvm::Module> library =
        llvm::getLazyIRFileModule(file.Filename, problem, module.getContext());
    if (!library) llvm::reportFatalUsageError(llvm::Twine(file.Filename) + ": " + problem.getMessage());
    library->setTargetTriple(module.getTargetTriple());
    library->setDataLayout(module.getDataLayout());
    llvm::Linker::linkModules(module, std::move(library), file.LinkFlags);
  }
}

llvm::Module *PrivateCode::device_module() {
  replay(*create_annotator());
  llvm::Module *module = generate().GetModule();
  if (module) link_libdevice(*module);
  return module;
}
