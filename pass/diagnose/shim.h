// What the warnings need and LLVM-C lacks. Nothing here decides anything.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

unsigned shim_function_line_at(LLVMMetadataRef location);

// Integers and floating-point numbers of at most 64 bits pass as their bits, extended with the sign. These
// fail for all else.
bool shim_bits_of_constant(LLVMValueRef constant, int64_t *bits);
bool shim_load_constant(LLVMValueRef global, LLVMTypeRef type, int64_t offset, int64_t *result);
// The callee of a call is not among `operands`.
bool shim_fold(LLVMValueRef instruction, const int64_t *operands, unsigned count, int64_t *result);

#ifdef __cplusplus
}
#endif
