#include "textures.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/SemaConsumer.h>

using namespace clang;

namespace {

// Gives every macro the meaning that it had when `marker` was defined.
void rewind_macros(Preprocessor &preprocessor, StringRef marker, SourceLocation now) {
  const MacroInfo *point = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(marker));
  if (!point) return;
  for (const IdentifierInfo *key : llvm::to_vector(llvm::make_first_range(preprocessor.macros()))) {
    IdentifierInfo *name = preprocessor.getIdentifierInfo(key->getName());
    MacroDirective *history = preprocessor.getLocalMacroDirectiveHistory(name);
    if (!history) continue;
    MacroDirective::DefInfo then =
        history->findDirectiveAtLoc(point->getDefinitionLoc(), preprocessor.getSourceManager());
    if (then.getMacroInfo() == preprocessor.getMacroInfo(name)) continue;
    if (then)
      preprocessor.appendDefMacroDirective(name, then.getMacroInfo(), now);
    else
      preprocessor.appendMacroDirective(name, new (preprocessor.getPreprocessorAllocator())
                                                  UndefMacroDirective(now));
  }
}

// The parser stands at the end of the main file, and does so again afterwards.
void parse_definitions(Sema &sema) {
  Preprocessor &preprocessor = sema.getPreprocessor();
  Parser &parser = *static_cast<Parser *>(preprocessor.getCodeCompletionHandler());
  const Token end = parser.getCurToken();
  rewind_macros(preprocessor, "__GPUBOUNDS_NVCC_COMPATIBILITY_H", end.getLocation());
  const FileID text = sema.getSourceManager().createFileID(
      llvm::MemoryBufferRef("#include <texture_definitions.h>\n", "<gpubounds>"), SrcMgr::C_System, 0, 0,
      end.getLocation());
  preprocessor.EnterTokenStream(ArrayRef(end), true, true);
  preprocessor.EnterSourceFile(text, nullptr, end.getLocation());
  parser.ConsumeToken();
  Sema::ModuleImportState state = Sema::ModuleImportState::NotACXX20Module;
  for (Parser::DeclGroupPtrTy group; parser.getCurToken().isNot(tok::eof);)
    if (!parser.ParseTopLevelDecl(group, state) && group)
      sema.getASTConsumer().HandleTopLevelDecl(group.get());
}

// This question is the only one that Clang asks between the last declaration and the pending instantiations.
class TextureSource : public ExternalSemaSource {
public:
  explicit TextureSource(Sema &sema) : sema(sema) {}

  void ReadPendingInstantiations(SmallVectorImpl<std::pair<ValueDecl *, SourceLocation>> &pending) override {
    const auto *entry = sema.Context.getTranslationUnitDecl()
                            ->lookup(&sema.Context.Idents.get("__gpubounds_texture"))
                            .find_first<FunctionTemplateDecl>();
    if (!entry || entry->isThisDeclarationADefinition()) return;
    sema.PerformPendingInstantiations();
    for (FunctionDecl *instance : entry->specializations())
      pending.emplace_back(instance, instance->getPointOfInstantiation());
    if (!pending.empty() && !sema.getDiagnostics().hasFatalErrorOccurred()) parse_definitions(sema);
  }

private:
  Sema &sema;
};

class TextureLoader : public SemaConsumer {
  void InitializeSema(Sema &sema) override {
    sema.addExternalSource(llvm::makeIntrusiveRefCnt<TextureSource>(sema));
  }
};

} // namespace

std::unique_ptr<ASTConsumer> create_texture_loader() { return std::make_unique<TextureLoader>(); }
