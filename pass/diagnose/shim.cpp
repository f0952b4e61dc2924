#include "shim.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/TargetParser/Triple.h>

namespace {

bool is_number(const llvm::Type *type) {
  return (type->isIntegerTy() || type->isFloatingPointTy()) && type->getScalarSizeInBits() <= 64;
}

} // namespace

unsigned shim_function_line_at(LLVMMetadataRef location) {
  return llvm::unwrap<llvm::DILocation>(location)->getScope()->getSubprogram()->getLine();
}

bool shim_bits_of_constant(LLVMValueRef constant, int64_t *bits) {
  const llvm::Value *value = llvm::unwrap(constant);
  if (!value || !is_number(value->getType())) return false;
  if (const auto *real = llvm::dyn_cast<llvm::ConstantFP>(value))
    *bits = real->getValue().bitcastToAPInt().getSExtValue();
  if (const auto *integer = llvm::dyn_cast<llvm::ConstantInt>(value)) *bits = integer->getSExtValue();
  return llvm::isa<llvm::ConstantFP, llvm::ConstantInt>(value);
}

bool shim_load_constant(LLVMValueRef global, LLVMTypeRef type, int64_t offset, int64_t *result) {
  auto *variable = llvm::unwrap<llvm::GlobalVariable>(global);
  return variable->isConstant() && variable->hasDefinitiveInitializer() &&
         shim_bits_of_constant(llvm::wrap(llvm::ConstantFoldLoadFromConst(
                                   variable->getInitializer(), llvm::unwrap(type),
                                   llvm::APInt(64, offset, true), variable->getDataLayout())),
                               result);
}

bool shim_fold(LLVMValueRef instruction, const int64_t *operands, unsigned count, int64_t *result) {
  // The GPU's target has no maths library.
  static const llvm::TargetLibraryInfoImpl library(llvm::Triple("x86_64-unknown-linux-gnu"));
  const llvm::TargetLibraryInfo functions(library);
  const auto *folded = llvm::unwrap<llvm::Instruction>(instruction);
  llvm::SmallVector<llvm::Constant *> constants;
  for (unsigned i = 0; i < count; ++i) {
    llvm::Type *type = folded->getOperand(i)->getType();
    if (!is_number(type)) return false;
    const llvm::APInt bits(type->getScalarSizeInBits(), operands[i], true, true);
    constants.push_back(
        llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(type->getContext(), bits), type));
  }
  if (const auto *call = llvm::dyn_cast<llvm::CallBase>(folded))
    constants.push_back(call->getCalledFunction());
  return shim_bits_of_constant(
      llvm::wrap(llvm::ConstantFoldInstOperands(folded, constants, folded->getDataLayout(), &functions)),
      result);
}
