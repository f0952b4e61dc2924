#include "compatibility.h"

#include "respelling.h"
#include "tables.h"
#include "textures.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>
#include <dlfcn.h>
#include <llvm/Support/Path.h>

bool stands_in_for_nvcc(const clang::CompilerInstance &instance) {
  return llvm::is_contained(instance.getPreprocessorOpts().Includes, "nvcc_compatibility.h");
}

namespace {

// nvcc skips the constructor of a function's __shared__ variable, where Clang refuses it. Clang gives an
// alias no initial value, and emits a function's variable without looking whether it is one.
struct Unconstructed : clang::ParsedAttrInfo {
  Unconstructed() {
    static constexpr Spelling spellings[] = {{clang::ParsedAttr::AS_GNU, "gpubounds_unconstructed"}};
    Spellings = spellings;
  }

  AttrHandling handleDeclAttribute(clang::Sema &sema, clang::Decl *declaration,
                                   const clang::ParsedAttr &attribute) const override {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (!variable || !variable->isLocalVarDecl() || variable->hasExternalStorage()) return AttributeApplied;
    const clang::QualType type = sema.Context.getBaseElementType(variable->getType());
    if (!type->isDependentType() && !type->isRecordType()) return AttributeApplied;
    variable->addAttr(clang::AliasAttr::CreateImplicit(sema.Context, ""));
    // An alias needs no complete type either, but its natural alignment does.
    const clang::ExprResult alignment = sema.CreateUnaryExprOrTypeTraitExpr(
        variable->getTypeSourceInfo(), attribute.getLoc(), clang::UETT_AlignOf, attribute.getRange());
    if (alignment.isUsable())
      variable->addAttr(clang::AlignedAttr::CreateImplicit(
          sema.Context, true, alignment.get(), attribute.getRange(), clang::AlignedAttr::GNU_aligned));
    return AttributeApplied;
  }
};

// Clang has read the main file's size by now, so a changed text needs a new place in the source manager.
class Respeller : public clang::PPCallbacks {
public:
  explicit Respeller(clang::CompilerInstance &instance) : instance(instance) {
    clang::SourceManager &sources = instance.getSourceManager();
    const clang::OptionalFileEntryRef main = sources.getFileEntryRefForID(sources.getMainFileID());
    if (main && respell_file(*main))
      sources.setMainFileID(sources.createFileID(*main, {}, clang::SrcMgr::C_User));
  }

  void InclusionDirective(clang::SourceLocation /*hash*/, const clang::Token & /*token*/,
                          llvm::StringRef /*name*/, bool /*is_angled*/, clang::CharSourceRange /*range*/,
                          clang::OptionalFileEntryRef file, llvm::StringRef /*folder*/,
                          llvm::StringRef /*path*/, const clang::Module * /*module*/, bool /*is_import*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (file) respell_file(*file);
  }

private:
  bool respell_file(clang::FileEntryRef file) {
    clang::SourceManager &sources = instance.getSourceManager();
    if (!seen.insert(file).second) return false;
    const auto text = sources.getMemoryBufferForFileOrNone(file);
    const auto changed = text ? respell(text->getBuffer(), instance.getLangOpts()) : std::nullopt;
    if (changed)
      sources.overrideFileContents(file, llvm::MemoryBuffer::getMemBufferCopy(*changed, file.getName()));
    return changed.has_value();
  }

  clang::CompilerInstance &instance;
  llvm::DenseSet<const clang::FileEntry *> seen;
};

void add_system_folder(clang::CompilerInstance &instance, const llvm::Twine &path) {
  const auto folder = instance.getFileManager().getOptionalDirectoryRef(path.str());
  if (!folder) return;
  instance.getPreprocessor().getHeaderSearchInfo().AddSystemSearchPath(
      {*folder, clang::SrcMgr::C_System, false});
  instance.getHeaderSearchOpts().AddPath(path.str(), clang::frontend::System, false, true);
}

void add_header(clang::CompilerInstance &instance) {
  Dl_info plugin;
  dladdr(reinterpret_cast<void *>(&add_header), &plugin);
  add_system_folder(instance, llvm::sys::path::parent_path(plugin.dli_fname));
  // CUDA 13 keeps Thrust, CUB and libcu++ in a folder that only nvcc knows.
  for (const auto &entry : std::vector(instance.getHeaderSearchOpts().UserEntries))
    if (instance.getFileManager().getOptionalFileRef(entry.Path + "/cuda_runtime.h"))
      add_system_folder(instance, entry.Path + "/cccl");
  std::string predefines = instance.getPreprocessor().getPredefines();
  const llvm::StringRef clangs_own = "#include \"__clang_cuda_runtime_wrapper.h\"\n";
  const size_t place = predefines.find(clangs_own);
  if (place == std::string::npos) return;
  predefines.insert(place + clangs_own.size(), "#include <nvcc_compatibility.h>\n");
  instance.getPreprocessor().setPredefines(
      predefines.insert(place, "#include <nvcc_prelude.h>\n#include <texture_declarations.h>\n"));
}

class Action : public clang::PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const clang::CompilerInstance & /*instance*/,
                 const std::vector<std::string> & /*given*/) override {
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &instance,
                                                        llvm::StringRef /*file*/) override {
    if (!instance.getLangOpts().CUDA) return std::make_unique<clang::ASTConsumer>();
    if (!instance.getPreprocessorOpts().ImplicitPCHInclude.empty())
      instance.getDiagnostics().Report(clang::diag::err_fe_backend_plugin)
          << "gpubounds: the code in a precompiled header would not be fully checked; build CUDA files "
             "without one";
    instance.getPreprocessor().addPPCallbacks(std::make_unique<Respeller>(instance));
    // The rest changes the object code: the header, for one, changes which overload a call finds.
    if (!llvm::is_contained(instance.getFrontendOpts().PluginArgs["gpubounds"], "warnings-only"))
      add_header(instance);
    else if (!stands_in_for_nvcc(instance))
      return std::make_unique<clang::ASTConsumer>();
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(create_table_mover());
    consumers.push_back(create_texture_loader());
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

// NOLINTBEGIN(bugprone-throwing-static-initialization): Clang finds plugins in no other way.
const clang::FrontendPluginRegistry::Add<Action> action("gpubounds_compatibility",
                                                        "Accepts code written for nvcc");
const clang::ParsedAttrInfoRegistry::Add<Unconstructed> attribute("gpubounds_unconstructed", "");
// NOLINTEND(bugprone-throwing-static-initialization)

} // namespace
