#include "clang_compiler.h"

#include "compatibility.h"

#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/TargetOptions.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <cstdarg>
#include <llvm/IR/Module.h>

namespace {

const ClangCompiler &backing(const Compiler *compiler) {
  return *static_cast<const ClangCompiler *>(compiler);
}

clang::SourceLocation source_location(const Compiler *compiler, const Location *location) {
  const clang::CompilerInstance &instance = backing(compiler).instance;
  const clang::OptionalFileEntryRef file = instance.getFileManager().getOptionalFileRef(location->file);
  if (!file || !location->line) return {};
  return instance.getSourceManager().translateFileLineCol(&file->getFileEntry(), location->line,
                                                          std::max(location->column, 1U));
}

// Clang's own diagnostics for plugins honour -Werror, -w and pragmas, which custom ones do not.
template <unsigned Diagnostic>
void diagnose(const Compiler *compiler, const Location *location, const char *text) {
  backing(compiler).instance.getDiagnostics().Report(source_location(compiler, location), Diagnostic) << text;
}

void remark_at(const Compiler *compiler, const Location *location, const char *text) {
  clang::DiagnosticsEngine &diagnostics = backing(compiler).instance.getDiagnostics();
  diagnostics.Report(source_location(compiler, location),
                     diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Remark, "%0"))
      << text;
}

void advise_at(const Compiler *compiler, const Location *location, const char *text) {
  clang::DiagnosticsEngine &diagnostics = backing(compiler).instance.getDiagnostics();
  if (!diagnostics.getIgnoreAllWarnings())
    diagnostics.Report(source_location(compiler, location),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0"))
        << text;
}

void refuse(const Compiler *compiler, const char *format, ...) {
  char *text = nullptr;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) abort();
  va_end(arguments);
  backing(compiler).instance.getDiagnostics().Report(clang::diag::err_fe_backend_plugin)
      << std::string("gpubounds: ") + OwnedText(text).get();
}

char *line_of(const Compiler *compiler, const char *file, unsigned number) {
  const Location location = {"", file, number, 1, 0, false};
  const clang::SourceManager &sources = backing(compiler).instance.getSourceManager();
  const clang::SourceLocation start = source_location(compiler, &location);
  const char *text = start.isValid() ? sources.getCharacterData(start) : "";
  return strndup(text, strcspn(text, "\r\n"));
}

LLVMModuleRef generate_host_code(const Compiler *compiler) {
  return llvm::wrap(backing(compiler).private_code->host_module());
}

template <class Strings> std::vector<const char *> list_of(const Strings &strings) {
  std::vector<const char *> list;
  llvm::transform(strings, std::back_inserter(list), [](const std::string &text) { return text.c_str(); });
  list.push_back(nullptr);
  return list;
}

Setup setup_for(ClangCompiler &compiler) {
  const clang::CompilerInstance &instance = compiler.instance;
  const clang::PreprocessorOptions &preprocessor = instance.getPreprocessorOpts();
  const auto options = list_of(compiler.options);
  const auto macros = list_of(llvm::make_first_range(preprocessor.Macros));
  const auto includes = list_of(preprocessor.Includes);
  Invocation invocation = {};
  invocation.options = options.data();
  invocation.macros = macros.data();
  invocation.includes = includes.data();
  invocation.architecture = instance.getTargetOpts().CPU.c_str();
  invocation.is_cuda = instance.getLangOpts().CUDA;
  invocation.is_device = instance.getLangOpts().CUDAIsDevice;
  invocation.only_checks_syntax =
      instance.getFrontendOpts().ProgramAction == clang::frontend::ParseSyntaxOnly;
  invocation.skips_passes = instance.getCodeGenOpts().DisableLLVMPasses;
  invocation.makes_precompiled_header =
      instance.getFrontendOpts().ProgramAction == clang::frontend::GeneratePCH;
  invocation.uses_precompiled_header = !preprocessor.ImplicitPCHInclude.empty();
  return set_up(&compiler, &invocation);
}

} // namespace

ClangCompiler::ClangCompiler(clang::CompilerInstance &instance, std::vector<std::string> options)
    : Compiler(), instance(instance), options(std::move(options)) {
  is_relocatable = instance.getLangOpts().GPURelocatableDeviceCode;
  error = refuse;
  warn = diagnose<clang::diag::warn_fe_backend_plugin>;
  note = diagnose<clang::diag::note_fe_backend_plugin>;
  remark = remark_at;
  advise = advise_at;
  source_line = line_of;
  host_code = generate_host_code;
  setup = setup_for(*this);
  if (setup.header_folder) add_header_folders(instance, setup.header_folder);
  for (const auto &entry : instance.getHeaderSearchOpts().UserEntries)
    if (entry.Group != clang::frontend::Quoted && entry.Group != clang::frontend::Angled)
      folders.push_back(entry.Path.c_str());
  system_folders = folders.data();
  system_folder_count = folders.size();
  if (!wants_warnings) return;
  private_code = std::make_unique<PrivateCode>(instance);
  host_simplifier = reinterpret_cast<Simplifier *>(&private_code->analyses());
}
