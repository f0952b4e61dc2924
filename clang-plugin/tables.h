// Clang puts const variables, the host's too, into the GPU's 64 KiB of constant memory, where nvcc puts only
// __constant__ ones.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

// Moves the large ones to global memory.
std::unique_ptr<clang::ASTConsumer> create_table_mover();
