// Moves the const variables that are too large for constant memory to global memory.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

std::unique_ptr<clang::ASTConsumer> create_table_mover();
