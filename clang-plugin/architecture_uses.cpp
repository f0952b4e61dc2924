#include "architecture_uses.h"

#include <clang/AST/Expr.h>

using namespace clang;

void ArchitectureUses::use(const Token &name, bool is_in_condition) {
  const SourceManager &sources = preprocessor.getSourceManager();
  const Location place = sources.getExpansionLoc(name.getLocation());
  if (!sources.isInSystemHeader(place) &&
      note_macro_use(&conditionals, name.getIdentifierInfo()->getNameStart(), is_in_condition))
    ranges.emplace_back(place);
}

bool ArchitectureUses::affect(const Stmt *statement) {
  if (!statement) return false;
  const auto *reference = dyn_cast<DeclRefExpr>(statement);
  if (reference && isa<VarDecl, EnumConstantDecl>(reference->getDecl())) return affect(reference->getDecl());
  return llvm::any_of(statement->children(), [this](const Stmt *child) { return affect(child); });
}

bool ArchitectureUses::affect(const Decl *declaration) {
  if (!exist()) return false;
  if (!answers.try_emplace(declaration, false).second) return answers[declaration];
  const SourceManager &sources = preprocessor.getSourceManager();
  const SourceRange own = sources.getExpansionRange(declaration->getSourceRange()).getAsRange();
  const Stmt *contents = declaration->getBody();
  if (const auto *variable = dyn_cast<VarDecl>(declaration)) contents = variable->getAnyInitializer();
  if (const auto *enumerator = dyn_cast<EnumConstantDecl>(declaration)) contents = enumerator->getInitExpr();
  const auto overlaps = [&](SourceRange range) {
    return own.isValid() && !sources.isBeforeInTranslationUnit(range.getEnd(), own.getBegin()) &&
           !sources.isBeforeInTranslationUnit(own.getEnd(), range.getBegin());
  };
  const bool is_affected = llvm::any_of(ranges, overlaps) || affect(contents);
  answers[declaration] = is_affected;
  return is_affected;
}
