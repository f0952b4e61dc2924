#include "clang_compiler.h"

#include "common/abi.h"

#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/TargetOptions.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <dlfcn.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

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

bool is_listed(const Compiler *compiler, const Location *location) {
  return llvm::any_of(backing(compiler).ignore_lists, [location](const auto &list) {
    const std::string signature = llvm::demangle(location->function);
    return list->inSection("gpubounds", "src", location->file) ||
           list->inSection("gpubounds", "fun", location->function) ||
           list->inSection("gpubounds", "fun",
                           llvm::StringRef(signature).split('(').first.rsplit(' ').second) ||
           list->inSection("gpubounds", "fun", llvm::StringRef(signature).split('(').first);
  });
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

std::string runtime_beside_plugin() {
  Dl_info plugin;
  llvm::SmallString<256> path;
  if (!dladdr(reinterpret_cast<void *>(&gpubounds_instrument), &plugin) ||
      llvm::sys::fs::real_path(plugin.dli_fname, path))
    return RUNTIME_LIBRARY_NAME;
  llvm::sys::path::remove_filename(path);
  llvm::sys::path::remove_filename(path); // The plugin proper lies in lib/gpubounds.
  llvm::sys::path::append(path, RUNTIME_LIBRARY_NAME);
  return std::string(path);
}

// Each architecture is compiled by itself, and only the newest one warns.
bool is_newest_architecture(const clang::CompilerInstance &instance) {
  const llvm::StringRef own =
      llvm::StringRef(instance.getTargetOpts().CPU).drop_until(llvm::isDigit).take_while(llvm::isDigit);
  for (const auto &[macro, is_undefined] : llvm::reverse(instance.getPreprocessorOpts().Macros))
    if (llvm::StringRef list = macro; list.consume_front("__CUDA_ARCH_LIST__="))
      return list.substr(list.rfind(',') + 1).drop_back() == own;
  return true;
}

} // namespace

ClangCompiler::ClangCompiler(clang::CompilerInstance &instance, const std::vector<std::string> &options)
    : Compiler(), instance(instance), runtime(runtime_beside_plugin()) {
  for (const auto &entry : instance.getHeaderSearchOpts().UserEntries)
    if (entry.Group != clang::frontend::Quoted && entry.Group != clang::frontend::Angled)
      folders.push_back(entry.Path.c_str());
  runtime_path = runtime.c_str();
  system_folders = folders.data();
  system_folder_count = folders.size();
  is_relocatable = instance.getLangOpts().GPURelocatableDeviceCode;
  makes_module = instance.getLangOpts().CUDAIsDevice && gpubounds_is_device_only();
  wants_warnings = instance.getLangOpts().CUDAIsDevice && is_newest_architecture(instance);
  warn = diagnose<clang::diag::warn_fe_backend_plugin>;
  note = diagnose<clang::diag::note_fe_backend_plugin>;
  remark = remark_at;
  ignores = is_listed;
  source_line = line_of;
  host_code = generate_host_code;
  for (const llvm::StringRef option : options) read_option(option);
  if (!records.empty()) records_path = records.c_str();
  if (!wants_warnings) return;
  private_code = std::make_unique<PrivateCode>(instance);
  host_simplifier = reinterpret_cast<Simplifier *>(&private_code->analyses());
}

void ClangCompiler::read_option(llvm::StringRef option) {
  if (option == "list-unchecked") {
    lists_unchecked = true;
  } else if (option == "explain") {
    explains = true;
  } else if (option == "warnings-only") {
    only_warns = true;
  } else if (option.consume_front("no-warn=")) {
    if (!gpubounds_silence(this, option.str().c_str()))
      error("no-warn takes 'all' or a list of kinds such as 'out-of-bounds,misaligned', not '" + option +
            "'");
  } else if (option.consume_front("ignorelist=")) {
    read_ignore_list(option);
  } else if (option.consume_front("disable=")) {
    disabled_steps = strdup(option.str().c_str());
  } else if (option.consume_front("dump=")) {
    dumped_steps = strdup(option.str().c_str());
  } else if (option == "embedded") {
    makes_module = false;
  } else if (option.consume_front("records=")) {
    records = option;
  } else {
    error("unknown option '" + option +
          "'; the options are explain, list-unchecked, warnings-only, no-warn=KINDS and ignorelist=FILE");
  }
}

void ClangCompiler::error(const llvm::Twine &text) const {
  instance.getDiagnostics().Report(clang::diag::err_fe_backend_plugin) << ("gpubounds: " + text).str();
}

void ClangCompiler::read_ignore_list(llvm::StringRef path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  std::string problem = file ? "" : file.getError().message();
  if (file) {
    llvm::StringRef text = (*file)->getBuffer();
    text.consume_front("\xef\xbb\xbf");
    if (auto list = llvm::SpecialCaseList::create(llvm::MemoryBuffer::getMemBufferCopy(text).get(), problem))
      ignore_lists.push_back(std::move(list));
  }
  if (!problem.empty()) error("cannot read the ignore list " + path + ": " + problem);
}
