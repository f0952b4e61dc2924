// Writes into the AST what the pass needs and Clang's IR would not say.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

std::unique_ptr<clang::ASTConsumer> create_annotator();
