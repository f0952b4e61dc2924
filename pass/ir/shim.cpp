#include "shim.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using llvm::unwrap;
using llvm::wrap;

struct Flow {
  explicit Flow(llvm::Function &function) : dominators(function), loops(dominators) {}
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
};

namespace {

const llvm::Loop *as_loop(const Loop *loop) { return reinterpret_cast<const llvm::Loop *>(loop); }

// LLVMRunPassesOnFunction builds a whole pipeline on each call, which thousands of small functions cannot
// afford.
template <class... Passes> void run_passes(Simplifier *simplifier, LLVMValueRef value, Passes... passes) {
  auto &analyses = *reinterpret_cast<llvm::FunctionAnalysisManager *>(simplifier);
  auto &function = *unwrap<llvm::Function>(value);
  (analyses.invalidate(function, passes.run(function, analyses)), ...);
  analyses.clear(function, function.getName());
}

} // namespace

LLVMValueRef shim_clone_function(LLVMValueRef function, const LLVMTypeRef *extra, unsigned extra_count) {
  auto *original = unwrap<llvm::Function>(function);
  llvm::SmallVector<llvm::Type *> types(original->getFunctionType()->params());
  for (unsigned i = 0; i < extra_count; ++i) types.push_back(unwrap(extra[i]));
  auto *copy =
      llvm::Function::Create(llvm::FunctionType::get(original->getReturnType(), types, original->isVarArg()),
                             original->getLinkage(), original->getName(), original->getParent());
  llvm::ValueToValueMapTy map;
  for (llvm::Argument &argument : original->args()) map[&argument] = copy->getArg(argument.getArgNo());
  llvm::SmallVector<llvm::ReturnInst *> returns;
  llvm::CloneFunctionInto(copy, original, map, llvm::CloneFunctionChangeType::GlobalChanges, returns);
  return wrap(copy);
}

LLVMValueRef shim_extend_call(LLVMValueRef call, LLVMValueRef callee, const LLVMValueRef *extra,
                              unsigned extra_count) {
  auto *old = unwrap<llvm::CallInst>(call);
  llvm::SmallVector<llvm::Value *> arguments(old->args());
  for (unsigned i = 0; i < extra_count; ++i) arguments.push_back(unwrap(extra[i]));
  const auto types =
      llvm::map_to_vector(arguments, [](llvm::Value *argument) { return argument->getType(); });
  auto *extended = llvm::CallInst::Create(llvm::FunctionType::get(old->getType(), types, false),
                                          unwrap(callee), arguments, "", old->getIterator());
  extended->setAttributes(old->getAttributes());
  extended->setCallingConv(old->getCallingConv());
  extended->copyMetadata(*old);
  old->replaceAllUsesWith(extended);
  old->eraseFromParent();
  return wrap(extended);
}

LLVMValueRef shim_invoke_to_call(LLVMValueRef invoke) {
  return wrap(llvm::changeToCall(unwrap<llvm::InvokeInst>(invoke)));
}

bool shim_inline_call(LLVMValueRef call) {
  llvm::InlineFunctionInfo info;
  return llvm::InlineFunction(*unwrap<llvm::CallBase>(call), info).isSuccess();
}

bool shim_can_promote_call(LLVMValueRef call, LLVMValueRef target) {
  return llvm::isLegalToPromote(*unwrap<llvm::CallBase>(call), unwrap<llvm::Function>(target));
}

LLVMValueRef shim_promote_call(LLVMValueRef call, LLVMValueRef target) {
  return wrap(
      &llvm::promoteCallWithIfThenElse(*unwrap<llvm::CallBase>(call), unwrap<llvm::Function>(target)));
}

void shim_delete_body(LLVMValueRef function) { unwrap<llvm::Function>(function)->deleteBody(); }

void shim_drop_named_metadata(LLVMModuleRef module) {
  for (llvm::NamedMDNode &node : llvm::make_early_inc_range(unwrap(module)->named_metadata()))
    node.eraseFromParent();
}

bool shim_has_full_debug_information(LLVMModuleRef module) {
  return llvm::any_of(unwrap(module)->debug_compile_units(), [](const llvm::DICompileUnit *unit) {
    return unit->getEmissionKind() == llvm::DICompileUnit::FullDebug ||
           unit->getEmissionKind() == llvm::DICompileUnit::LineTablesOnly;
  });
}

void shim_keep_global(LLVMValueRef global) {
  auto *value = unwrap<llvm::GlobalValue>(global);
  llvm::appendToCompilerUsed(*value->getParent(), {value});
}

void shim_drop_dead_constant_users(LLVMValueRef constant) {
  unwrap<llvm::Constant>(constant)->removeDeadConstantUsers();
}

void shim_drop_poison_flags(LLVMValueRef instruction) {
  unwrap<llvm::Instruction>(instruction)->dropPoisonGeneratingFlags();
}

void shim_move_before(LLVMValueRef instruction, LLVMValueRef position) {
  unwrap<llvm::Instruction>(instruction)->moveBefore(unwrap<llvm::Instruction>(position)->getIterator());
}

bool shim_comes_before(LLVMValueRef instruction, LLVMValueRef other_in_block) {
  return unwrap<llvm::Instruction>(instruction)->comesBefore(unwrap<llvm::Instruction>(other_in_block));
}

LLVMBasicBlockRef shim_split_block(LLVMValueRef instruction) {
  auto *first = unwrap<llvm::Instruction>(instruction);
  return wrap(first->getParent()->splitBasicBlock(first));
}

LLVMBasicBlockRef shim_gather_edges(LLVMBasicBlockRef *from, unsigned count, LLVMBasicBlockRef to) {
  return wrap(
      llvm::SplitBlockPredecessors(unwrap(to), {reinterpret_cast<llvm::BasicBlock **>(from), count}, ""));
}

LLVMBasicBlockRef shim_fork_region(LLVMValueRef jump, LLVMValueRef condition, LLVMBasicBlockRef *blocks,
                                   unsigned count) {
  const llvm::ArrayRef region(reinterpret_cast<llvm::BasicBlock **>(blocks), count);
  llvm::ValueToValueMapTy map;
  llvm::SmallVector<llvm::BasicBlock *> copies;
  for (llvm::BasicBlock *block : region)
    map[block] = copies.emplace_back(llvm::CloneBasicBlock(block, map, "", block->getParent()));
  llvm::remapInstructionsInBlocks(copies, map);
  auto *old = unwrap<llvm::Instruction>(jump);
  llvm::IRBuilder<>(old).CreateCondBr(unwrap(condition), region[0], copies[0]);
  old->eraseFromParent();

  for (auto [block, copy] : llvm::zip(region, copies))
    for (llvm::BasicBlock *exit : llvm::successors(block))
      if (!map.count(exit))
        for (llvm::PHINode &phi : exit->phis()) {
          llvm::Value *incoming = phi.getIncomingValueForBlock(block);
          phi.addIncoming(map.count(incoming) ? &*map[incoming] : incoming, copy);
        }
  for (auto [block, copy] : llvm::zip(region, copies))
    for (llvm::Instruction &value : *block) {
      llvm::SSAUpdater merger;
      merger.Initialize(value.getType(), "");
      for (llvm::Use *use : llvm::to_vector(llvm::make_pointer_range(value.uses()))) {
        auto *user = llvm::cast<llvm::Instruction>(use->getUser());
        auto *phi = llvm::dyn_cast<llvm::PHINode>(user);
        if (map.count(phi ? phi->getIncomingBlock(*use) : user->getParent())) continue;
        merger.AddAvailableValue(block, &value);
        merger.AddAvailableValue(copy, map[&value]);
        merger.RewriteUse(*use);
      }
    }
  return wrap(copies[0]);
}

LLVMValueRef shim_inserted_value(LLVMValueRef extraction) {
  auto *instruction = unwrap<llvm::ExtractValueInst>(extraction);
  return wrap(llvm::FindInsertedValue(instruction->getAggregateOperand(), instruction->getIndices()));
}

bool shim_may_capture(LLVMValueRef call, unsigned argument) {
  return !llvm::unwrap<llvm::CallBase>(call)->doesNotCapture(argument);
}
bool shim_may_write(LLVMValueRef instruction) {
  return unwrap<llvm::Instruction>(instruction)->mayWriteToMemory();
}

bool shim_types_keep_apart(Simplifier *simplifier, LLVMValueRef load, LLVMValueRef store) {
  auto &analyses = *reinterpret_cast<llvm::FunctionAnalysisManager *>(simplifier);
  auto *read = unwrap<llvm::LoadInst>(load);
  llvm::Function &function = *read->getFunction();
  llvm::AAResults results(analyses.getResult<llvm::TargetLibraryAnalysis>(function));
  results.addAAResult(analyses.getResult<llvm::TypeBasedAA>(function));
  const bool are_apart = results.isNoAlias(llvm::MemoryLocation::get(read),
                                           llvm::MemoryLocation::get(unwrap<llvm::StoreInst>(store)));
  analyses.clear(function, function.getName());
  return are_apart;
}

bool shim_is_speculatable(LLVMValueRef instruction) {
  return llvm::isSafeToSpeculativelyExecute(unwrap<llvm::Instruction>(instruction));
}

void shim_promote_variables(Simplifier *simplifier, LLVMValueRef function) {
  run_passes(simplifier, function, llvm::SROAPass(llvm::SROAOptions::ModifyCFG));
}

void shim_unroll_fully(Simplifier *simplifier, LLVMValueRef function) {
  run_passes(simplifier, function, llvm::createFunctionToLoopPassAdaptor(llvm::LoopFullUnrollPass(3)));
}

void shim_simplify(Simplifier *simplifier, LLVMValueRef function) {
  run_passes(simplifier, function, llvm::DCEPass(), llvm::SROAPass(llvm::SROAOptions::ModifyCFG),
             llvm::EarlyCSEPass(), llvm::SimplifyCFGPass());
}

void shim_drop_fragment_declarations(LLVMValueRef function) {
  for (llvm::BasicBlock &block : *unwrap<llvm::Function>(function))
    for (llvm::Instruction &instruction : block)
      for (llvm::DbgVariableRecord &record :
           llvm::make_early_inc_range(llvm::filterDbgVars(instruction.getDbgRecordRange())))
        if (record.isDbgDeclare() && record.getFragment()) record.eraseFromParent();
}

void shim_keep_linkage_name(LLVMValueRef function) {
  auto *value = unwrap<llvm::Function>(function);
  llvm::DISubprogram *subprogram = value->getSubprogram();
  if (subprogram && subprogram->getLinkageName().empty())
    subprogram->replaceLinkageName(llvm::MDString::get(value->getContext(), value->getName()));
}

const char *shim_function_name_at(LLVMMetadataRef location, size_t *length) {
  const llvm::StringRef name = unwrap<llvm::DILocation>(location)->getSubprogramLinkageName();
  *length = name.size();
  return name.data();
}

char *shim_demangle(const char *name) { return strdup(llvm::demangle(name).c_str()); }

Flow *shim_flow_create(LLVMValueRef function) { return new Flow(*unwrap<llvm::Function>(function)); }
void shim_flow_destroy(Flow *flow) { delete flow; }

LLVMBasicBlockRef shim_immediate_dominator(const Flow *flow, LLVMBasicBlockRef block) {
  const llvm::DomTreeNode *node = flow->dominators.getNode(unwrap(block));
  return node && node->getIDom() ? wrap(node->getIDom()->getBlock()) : nullptr;
}

bool shim_dominates(const Flow *flow, LLVMBasicBlockRef first, LLVMBasicBlockRef second) {
  return flow->dominators.dominates(unwrap(first), unwrap(second));
}

bool shim_is_irreducible(const Flow *flow) {
  llvm::ReversePostOrderTraversal<const llvm::BasicBlock *> order(flow->dominators.getRoot());
  return llvm::containsIrreducibleCFG<const llvm::BasicBlock *>(order, flow->loops);
}

const Loop *shim_loop_of(const Flow *flow, LLVMBasicBlockRef block) {
  return reinterpret_cast<const Loop *>(flow->loops.getLoopFor(unwrap(block)));
}

unsigned shim_loop_depth(const Flow *flow, LLVMBasicBlockRef block) {
  return flow->loops.getLoopDepth(unwrap(block));
}
LLVMBasicBlockRef shim_loop_header(const Loop *loop) { return wrap(as_loop(loop)->getHeader()); }
bool shim_loop_contains(const Loop *loop, LLVMBasicBlockRef block) {
  return as_loop(loop)->contains(unwrap(block));
}
const Loop *shim_parent_loop(const Loop *loop) {
  return reinterpret_cast<const Loop *>(as_loop(loop)->getParentLoop());
}
bool shim_is_innermost(const Loop *loop) { return as_loop(loop)->isInnermost(); }
const LLVMBasicBlockRef *shim_loop_blocks(const Loop *loop, unsigned *count) {
  *count = as_loop(loop)->getNumBlocks();
  return reinterpret_cast<const LLVMBasicBlockRef *>(as_loop(loop)->getBlocks().data());
}
LLVMBasicBlockRef shim_loop_latch(const Loop *loop) { return wrap(as_loop(loop)->getLoopLatch()); }
LLVMBasicBlockRef shim_loop_entrance(const Loop *loop) { return wrap(as_loop(loop)->getLoopPredecessor()); }
bool shim_must_unroll(const Loop *loop) {
  return llvm::hasUnrollTransformation(as_loop(loop)) == llvm::TM_ForcedByUser;
}

bool shim_has_unroll_count(const Loop *loop) {
  return llvm::findOptionMDForLoop(as_loop(loop), "llvm.loop.unroll.count");
}

void shim_forbid_unrolling(const Loop *loop) {
  const_cast<llvm::Loop *>(as_loop(loop))->setLoopAlreadyUnrolled();
}
