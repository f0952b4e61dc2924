#include "architecture_uses.h"

#include <clang/AST/Expr.h>

using namespace clang;

bool ArchitectureUses::is_dependent(const Token &name) const {
  const SourceManager &sources = preprocessor.getSourceManager();
  return macros.contains(name.getIdentifierInfo()->getName()) &&
         !sources.isInSystemHeader(sources.getExpansionLoc(name.getLocation()));
}

void ArchitectureUses::MacroExpands(const Token &name, const Definition &, SourceRange, const MacroArgs *) {
  if (!is_dependent(name)) return;
  if (preprocessor.isParsingIfOrElifDirective())
    is_tested = true;
  else
    ranges.emplace_back(preprocessor.getSourceManager().getExpansionLoc(name.getLocation()));
}

void ArchitectureUses::Defined(const Token &name, const Definition &, SourceRange) {
  is_tested |= is_dependent(name);
}

void ArchitectureUses::MacroDefined(const Token &name, const MacroDirective *) {
  if (llvm::is_contained(open_conditionals, true)) macros.insert(name.getIdentifierInfo()->getName());
}

void ArchitectureUses::If(Location, SourceRange, ConditionValueKind) {
  open_conditionals.push_back(std::exchange(is_tested, false));
}

void ArchitectureUses::Ifdef(Location, const Token &name, const Definition &) {
  open_conditionals.push_back(is_dependent(name));
}

void ArchitectureUses::Ifndef(Location, const Token &name, const Definition &) {
  open_conditionals.push_back(is_dependent(name));
}

void ArchitectureUses::Elif(Location, SourceRange, ConditionValueKind, Location) {
  if (std::exchange(is_tested, false) && !open_conditionals.empty()) open_conditionals.back() = true;
}

void ArchitectureUses::Endif(Location end, Location start) {
  if (open_conditionals.empty()) return;
  if (open_conditionals.back()) ranges.emplace_back(start, end);
  open_conditionals.pop_back();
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
