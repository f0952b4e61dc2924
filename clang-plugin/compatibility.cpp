#include "compatibility.h"

#include "rules.h"

#include <clang/AST/Attr.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>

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

std::vector<Span> tokens_of(Span text, const clang::LangOptions &language) {
  std::vector<Span> tokens;
  clang::Lexer lexer({}, language, text.start, text.start, text.end);
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);)
    tokens.push_back({lexer.getBufferLocation() - token.getLength(), lexer.getBufferLocation()});
  return tokens;
}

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
    const auto buffer = seen.insert(file).second ? sources.getMemoryBufferForFileOrNone(file) : std::nullopt;
    if (!buffer) return false;
    const Span text = {buffer->getBufferStart(), buffer->getBufferEnd()};
    if (!may_need_respelling(text)) return false;
    const std::vector<Span> tokens = tokens_of(text, instance.getLangOpts());
    size_t length = 0;
    const OwnedText changed(respell(text, tokens.data(), tokens.size(), &length));
    if (changed)
      sources.overrideFileContents(
          file, llvm::MemoryBuffer::getMemBufferCopy({changed.get(), length}, file.getName()));
    return changed != nullptr;
  }

  clang::CompilerInstance &instance;
  llvm::DenseSet<const clang::FileEntry *> seen;
};

void add_system_folder(clang::CompilerInstance &instance, const char *path) {
  const auto folder = instance.getFileManager().getOptionalDirectoryRef(path);
  if (!folder) return;
  instance.getPreprocessor().getHeaderSearchInfo().AddSystemSearchPath(
      {*folder, clang::SrcMgr::C_System, false});
  instance.getHeaderSearchOpts().AddPath(path, clang::frontend::System, false, true);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): Clang finds plugins in no other way.
const clang::ParsedAttrInfoRegistry::Add<Unconstructed> attribute("gpubounds_unconstructed", "");

} // namespace

void attach_respeller(clang::CompilerInstance &instance) {
  instance.getPreprocessor().addPPCallbacks(std::make_unique<Respeller>(instance));
}

void add_header_folders(clang::CompilerInstance &instance, const char *folder) {
  add_system_folder(instance, folder);
  for (const auto &entry : std::vector(instance.getHeaderSearchOpts().UserEntries))
    if (const OwnedText companion(companion_folder(entry.Path.c_str())); companion)
      add_system_folder(instance, companion.get());
}
