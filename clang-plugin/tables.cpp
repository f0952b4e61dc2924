#include "tables.h"

#include "rules.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

using namespace clang;

namespace {

void move_variable(VarDecl *variable) {
  const auto *constant = variable->getAttr<CUDAConstantAttr>();
  if (!constant || !constant->isImplicit() || variable->isTemplated() || variable->isInvalidDecl()) return;
  const auto size = variable->getASTContext().getTypeSizeInCharsIfKnown(variable->getType());
  if (!size || !is_too_large_for_constant_memory(size->getQuantity())) return;
  variable->dropAttr<CUDAConstantAttr>();
  if (!variable->hasAttr<CUDADeviceAttr>())
    variable->addAttr(CUDADeviceAttr::CreateImplicit(variable->getASTContext()));
}

void move_within(Decl *declaration) {
  if (auto *variable = dyn_cast<VarDecl>(declaration)) move_variable(variable);
  if (!isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(declaration)) return;
  for (Decl *inner : cast<DeclContext>(declaration)->decls()) move_within(inner);
}

class TableMover : public ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group) move_within(declaration);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override { move_variable(variable); }
};

} // namespace

std::unique_ptr<ASTConsumer> create_table_mover() { return std::make_unique<TableMover>(); }
