// Finds the code whose meaning depends on __CUDA_ARCH__. The host's compiler reads such code differently.
#pragma once

#include "rules.h"

#include <clang/AST/Decl.h>
#include <clang/Lex/Preprocessor.h>

class ArchitectureUses : public clang::PPCallbacks {
public:
  explicit ArchitectureUses(const clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}
  ~ArchitectureUses() override { conditionals_free(&conditionals); }

  bool exist() const { return !ranges.empty(); }
  // Also through the macros, variables and enumerators that the declaration names.
  bool affect(const clang::Decl *declaration);

private:
  using Location = clang::SourceLocation;
  using Token = clang::Token;
  using Definition = clang::MacroDefinition;

  void MacroExpands(const Token &name, const Definition &, clang::SourceRange,
                    const clang::MacroArgs *) override {
    use(name, preprocessor.isParsingIfOrElifDirective());
  }
  void Defined(const Token &name, const Definition &, clang::SourceRange) override { use(name, true); }
  void MacroDefined(const Token &name, const clang::MacroDirective *) override {
    note_macro_definition(&conditionals, name.getIdentifierInfo()->getNameStart());
  }
  void If(Location, clang::SourceRange, ConditionValueKind) override { note_if(&conditionals); }
  void Ifdef(Location, const Token &name, const Definition &) override {
    use(name, true);
    note_if(&conditionals);
  }
  void Ifndef(Location at, const Token &name, const Definition &macro) override { Ifdef(at, name, macro); }
  void Elif(Location, clang::SourceRange, ConditionValueKind, Location) override { note_elif(&conditionals); }
  void Endif(Location end, Location start) override {
    if (note_endif(&conditionals)) ranges.emplace_back(start, end);
  }

  void use(const Token &name, bool is_in_condition);
  bool affect(const clang::Stmt *statement);

  const clang::Preprocessor &preprocessor;
  Conditionals conditionals = {};
  std::vector<clang::SourceRange> ranges;
  llvm::DenseMap<const clang::Decl *, bool> answers;
};
