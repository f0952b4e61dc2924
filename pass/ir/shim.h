// What LLVM-C lacks. Nothing here decides anything.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Simplifier Simplifier; // An llvm::FunctionAnalysisManager.
typedef struct Flow Flow;             // A function's dominator tree and loops.
typedef struct Loop Loop;

// The copy has the extra parameters after the original's.
LLVMValueRef shim_clone_function(LLVMValueRef function, const LLVMTypeRef *extra, unsigned extra_count);
// Replaces `call` by one that calls `callee` with more arguments.
LLVMValueRef shim_extend_call(LLVMValueRef call, LLVMValueRef callee, const LLVMValueRef *extra,
                              unsigned extra_count);
LLVMValueRef shim_invoke_to_call(LLVMValueRef invoke);
bool shim_inline_call(LLVMValueRef call);
bool shim_can_promote_call(LLVMValueRef call, LLVMValueRef target);
// Adds a direct call, which it returns, that runs instead of the indirect one if that would call `target`.
LLVMValueRef shim_promote_call(LLVMValueRef call, LLVMValueRef target);
void shim_delete_body(LLVMValueRef function);
void shim_drop_named_metadata(LLVMModuleRef module);
// Whether its PTX gets the target `debug`.
bool shim_has_full_debug_information(LLVMModuleRef module);
void shim_keep_global(LLVMValueRef global);
void shim_drop_dead_constant_users(LLVMValueRef constant);
void shim_drop_poison_flags(LLVMValueRef instruction);
void shim_move_before(LLVMValueRef instruction, LLVMValueRef position);
bool shim_comes_before(LLVMValueRef instruction, LLVMValueRef other_in_block);
// Moves `instruction` and all after it to a new block, to which its old block then branches.
LLVMBasicBlockRef shim_split_block(LLVMValueRef instruction);
// Leads these edges through one new block, which it returns.
LLVMBasicBlockRef shim_gather_edges(LLVMBasicBlockRef *from, unsigned count, LLVMBasicBlockRef to);
// Copies blocks that only `jump` enters, at the first. The copy, which it returns, runs unless `condition`
// holds.
LLVMBasicBlockRef shim_fork_region(LLVMValueRef jump, LLVMValueRef condition, LLVMBasicBlockRef *blocks,
                                   unsigned count);
// What an extractvalue gives, if insertvalues have put it there; else null.
LLVMValueRef shim_inserted_value(LLVMValueRef extraction);
bool shim_is_speculatable(LLVMValueRef instruction);
bool shim_may_capture(LLVMValueRef call, unsigned argument);
bool shim_may_write(LLVMValueRef instruction);
// Whether the rules of strict aliasing say that a load and a store touch different memory.
bool shim_types_keep_apart(Simplifier *simplifier, LLVMValueRef load, LLVMValueRef store);

void shim_promote_variables(Simplifier *simplifier, LLVMValueRef function);
void shim_unroll_fully(Simplifier *simplifier, LLVMValueRef function);
void shim_simplify(Simplifier *simplifier, LLVMValueRef function);

// Removes the debug records that place only a part of a variable in memory.
void shim_drop_fragment_declarations(LLVMValueRef function);
// Records the function's mangled name in its debug information, where line tables leave it out.
void shim_keep_linkage_name(LLVMValueRef function);
const char *shim_function_name_at(LLVMMetadataRef location, size_t *length);
// The caller frees the result.
char *shim_demangle(const char *name);

Flow *shim_flow_create(LLVMValueRef function);
void shim_flow_destroy(Flow *flow);
LLVMBasicBlockRef shim_immediate_dominator(const Flow *flow, LLVMBasicBlockRef block);
bool shim_dominates(const Flow *flow, LLVMBasicBlockRef first, LLVMBasicBlockRef second);
bool shim_is_irreducible(const Flow *flow);
const Loop *shim_loop_of(const Flow *flow, LLVMBasicBlockRef block);
unsigned shim_loop_depth(const Flow *flow, LLVMBasicBlockRef block);
LLVMBasicBlockRef shim_loop_header(const Loop *loop);
bool shim_is_innermost(const Loop *loop);
// The header comes first.
const LLVMBasicBlockRef *shim_loop_blocks(const Loop *loop, unsigned *count);
// These two return null if there are several.
LLVMBasicBlockRef shim_loop_latch(const Loop *loop);
LLVMBasicBlockRef shim_loop_entrance(const Loop *loop);
bool shim_must_unroll(const Loop *loop);
bool shim_has_unroll_count(const Loop *loop);
void shim_forbid_unrolling(const Loop *loop);
const Loop *shim_parent_loop(const Loop *loop);
bool shim_loop_contains(const Loop *loop, LLVMBasicBlockRef block);

#ifdef __cplusplus
}
#endif
