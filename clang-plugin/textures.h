// Has Clang read include/texture_definitions.h at the end of a file that turns out to need it.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

std::unique_ptr<clang::ASTConsumer> create_texture_loader();
