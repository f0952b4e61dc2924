#include "lockstep.h"

#include "ir/loops.h"
#include "normalize/calls.h"

#include <string.h>

static const char LOCKSTEP_TAG[] = "gpubounds.lockstep";

bool is_lockstep_wait(Value instruction) { return has_tag(instruction, LOCKSTEP_TAG); }

// It waits for its whole block or warp, and for nothing else.
static bool is_plain_wait(Value call) {
  static const char *const prefixes[] = {"llvm.nvvm.barrier.cta.sync.aligned.all", "llvm.nvvm.bar.warp.sync",
                                         "llvm.nvvm.shfl.", "llvm.nvvm.vote.", "llvm.nvvm.wmma."};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; ++i)
    if (starts_with(callee_name(call), prefixes[i])) return true;
  return false;
}

static bool has_one_exit(const Loop *loop) {
  unsigned count = 0;
  unsigned exits = 0;
  const BasicBlock *blocks = shim_loop_blocks(loop, &count);
  for (unsigned i = 0; i < count; ++i) exits += leaves_loop(loop, blocks[i]);
  return exits == 1;
}

static bool has_constant_count(const Loop *loop) {
  InductionVariable induction;
  return match_induction_variable(loop, &induction) && LLVMIsConstant(induction.first) &&
         LLVMIsConstant(induction.limit) && LLVMIsConstant(induction.step);
}

static bool runs_in_each_iteration(const Flow *flow, BasicBlock block, const Loop *outer) {
  for (const Loop *loop = shim_loop_of(flow, block);;
       block = shim_loop_header(loop), loop = shim_parent_loop(loop)) {
    if (!shim_loop_latch(loop) || !shim_dominates(flow, block, shim_loop_latch(loop)) || !has_one_exit(loop))
      return false;
    if (loop == outer || !has_constant_count(loop)) return loop == outer;
  }
}

static bool may_trap(Value function) {
  FOR_INSTRUCTIONS(instruction, function)
    if (LLVMIsAUnreachableInst(instruction) || !strcmp(callee_name(instruction), "__assertfail")) return true;
  return mentions(function, "trap") || calls_other_functions(function);
}

static Trips trips_of(Form *twin, const Loop *loop) {
  return memo_number(&twin->trips, KEY(shim_loop_header(loop)));
}

bool mark_lockstep_loop(Form *twin, const Loop *loop) {
  const Flow *flow = twin->roots->flow;
  Value *body =
      trips_of(twin, loop) >= TRIPS_COUNTED && !shim_is_irreducible(flow) ? instructions_in(loop) : NULL;
  Value *waits = NULL;
  bool multiplies = false;
  bool is_steady = true;
  FOR_EACH(instruction, body) {
    const Loop *own = shim_loop_of(flow, block_of(*instruction));
    multiplies |= is_mention(*instruction, "mma.");
    is_steady &= own == loop || trips_of(twin, own) >= TRIPS_BOUNDED;
    if (call_may_wait_or_end(*instruction) && !is_lockstep_wait(*instruction)) arrput(waits, *instruction);
  }
  is_steady &= multiplies && waits;
  FOR_EACH(wait, waits)
    is_steady = is_steady && is_plain_wait(*wait) && runs_in_each_iteration(flow, block_of(*wait), loop);
  is_steady = is_steady && !may_trap(twin->function);
  FOR_EACH(wait, is_steady ? waits : NULL) add_tag(*wait, LOCKSTEP_TAG);
  arrfree(body);
  arrfree(waits);
  return is_steady;
}
