#include "body_skipper.h"

#include "rules.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

namespace {

class BodySkipper : public ASTConsumer {
public:
  explicit BodySkipper(Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  bool shouldSkipFunctionBody(Decl *function) override {
    return function->hasAttr<CUDADeviceAttr>() && !function->hasAttr<CUDAHostAttr>() &&
           preprocessor.isMacroDefined(PRELUDE_MACRO);
  }

private:
  Preprocessor &preprocessor;
};

} // namespace

std::unique_ptr<ASTConsumer> create_body_skipper(CompilerInstance &instance) {
  instance.getFrontendOpts().SkipFunctionBodies = true;
  return std::make_unique<BodySkipper>(instance.getPreprocessor());
}
