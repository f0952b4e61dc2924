// Spares the host's compiler run the bodies of the device functions in Clang's CUDA headers, which it never
// emits. The program's own are parsed, since they may instantiate kernels and variables.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

std::unique_ptr<clang::ASTConsumer> create_body_skipper(clang::CompilerInstance &instance);
