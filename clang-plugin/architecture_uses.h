// Finds the code whose meaning depends on __CUDA_ARCH__. The host's compiler reads such code differently.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/Lex/Preprocessor.h>

class ArchitectureUses : public clang::PPCallbacks {
public:
  explicit ArchitectureUses(const clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  bool exist() const { return !ranges.empty(); }
  // Also through the macros, variables and enumerators that the declaration names.
  bool affect(const clang::Decl *declaration);

private:
  using Location = clang::SourceLocation;
  using Token = clang::Token;
  using Definition = clang::MacroDefinition;

  void MacroExpands(const Token &name, const Definition &, clang::SourceRange,
                    const clang::MacroArgs *) override;
  void Defined(const Token &name, const Definition &, clang::SourceRange) override;
  void MacroDefined(const Token &name, const clang::MacroDirective *) override;
  void If(Location, clang::SourceRange, ConditionValueKind) override;
  void Ifdef(Location, const Token &name, const Definition &) override;
  void Ifndef(Location, const Token &name, const Definition &) override;
  void Elif(Location, clang::SourceRange, ConditionValueKind, Location) override;
  void Endif(Location end, Location start) override;

  bool is_dependent(const Token &name) const;
  bool affect(const clang::Stmt *statement);

  const clang::Preprocessor &preprocessor;
  llvm::StringSet<> macros{"__CUDA_ARCH__", "_OPENMP"}; // Only the host gets -fopenmp.
  std::vector<bool> open_conditionals;                  // Whether each tests one of the macros.
  bool is_tested = false;                               // In the directive that is being read.
  std::vector<clang::SourceRange> ranges;
  llvm::DenseMap<const clang::Decl *, bool> answers;
};
