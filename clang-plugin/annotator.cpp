#include "annotator.h"

#include "rules.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/Builtins.h>

using namespace clang;

namespace {

void annotate(Decl *declaration, const llvm::Twine &text) {
  declaration->addAttr(AnnotateAttr::CreateImplicit(declaration->getASTContext(), text.str(), nullptr, 0));
}

class BodyVisitor : public DynamicRecursiveASTVisitor {
public:
  explicit BodyVisitor(ASTContext &context) : context(context) {}

  bool TraverseDecl(Decl *declaration) override {
    return !declaration || declaration->isTemplated() ||
           DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  // Clang gives `*(int *)(bytes + 1)` the alignment of `bytes`, as if it were a packed member. It does
  // not look through a unary plus, and so gives `*(int *)+(bytes + 1)` the alignment that `int` needs.
  bool VisitExplicitCastExpr(ExplicitCastExpr *cast) override {
    Expr *from = cast->getSubExpr();
    const auto *unary = dyn_cast<UnaryOperator>(from);
    if (cast->getCastKind() == CK_BitCast && from->getType()->isPointerType() &&
        !(unary && unary->getOpcode() == UO_Plus) && !untyped.contains(cast))
      cast->setSubExpr(plus(from));
    if (cast->getCastKind() == CK_LValueBitCast && from->getObjectKind() == OK_Ordinary && from->isLValue() &&
        cast->isLValue()) {
      // `(int &)x` becomes `*+(int *)&x`.
      Expr *address = make(from, UO_AddrOf, context.getPointerType(from->getType()), VK_PRValue);
      address = ImplicitCastExpr::Create(context, context.getPointerType(cast->getType()), CK_BitCast,
                                         address, nullptr, VK_PRValue, FPOptionsOverride());
      cast->setSubExpr(make(plus(address), UO_Deref, cast->getType(), VK_LValue));
      cast->setCastKind(CK_NoOp);
    }
    return true;
  }

  bool VisitCallExpr(CallExpr *call) override {
    if (call->getBuiltinCallee() &&
        builtin_ignores_alignment(context.BuiltinInfo.getName(call->getBuiltinCallee()).c_str()))
      leave_casts(call);
    return true;
  }

  bool VisitVarDecl(VarDecl *variable) override {
    if (variable->isLocalVarDecl() && variable->hasLocalStorage() && variable->getIdentifier() &&
        !variable->hasAttr<AnnotateAttr>() &&
        (variable->getType()->isArrayType() || variable->getType()->isRecordType()))
      annotate(variable, VARIABLE_ANNOTATION + variable->getName());
    return true;
  }

private:
  void leave_casts(const Stmt *statement) {
    untyped.insert(statement);
    for (const Stmt *child : statement->children())
      if (child) leave_casts(child);
  }

  Expr *make(Expr *operand, UnaryOperatorKind kind, QualType type, ExprValueKind category) {
    return UnaryOperator::Create(context, operand, kind, type, category, OK_Ordinary, operand->getBeginLoc(),
                                 false, FPOptionsOverride());
  }

  Expr *plus(Expr *pointer) { return make(pointer, UO_Plus, pointer->getType(), VK_PRValue); }

  ASTContext &context;
  llvm::DenseSet<const Stmt *> untyped;
};

class Annotator : public ASTConsumer {
public:
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group) BodyVisitor(declaration->getASTContext()).TraverseDecl(declaration);
    return true;
  }

  void HandleTagDeclDefinition(TagDecl *tag) override {
    auto *record = dyn_cast<RecordDecl>(tag);
    if (!record || record->isDependentType() || record->isInvalidDecl()) return;
    for (auto field = record->field_begin(); field != record->field_end(); ++field) {
      if (!field->getType()->isConstantArrayType()) continue;
      const OwnedText text(
          member_annotation({field->getNameAsString().c_str(),
                             tag->getASTContext().getTypeSizeInChars(field->getType()).getQuantity(),
                             std::next(field) == record->field_end(), record->isUnion()}));
      if (text) annotate(*field, text.get());
    }
  }
};

} // namespace

std::unique_ptr<ASTConsumer> create_annotator() { return std::make_unique<Annotator>(); }
