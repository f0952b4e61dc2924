#include "termination.h"

#include "ir/loops.h"
#include "normalize/accesses.h"
#include "symbolic/ranges.h"
#include "symbolic/recurrences.h"
#include "symbolic/trip_counts.h"

#include <string.h>

static Node count_of(Analysis *analysis, const Loop *loop) {
  return bound(analysis, counter_of(analysis, loop), guard_of_block(analysis, shim_loop_header(loop)));
}

static Trips trips_of(Analysis *analysis, const Loop *loop) {
  if (!is_counted_loop(analysis, loop)) return TRIPS_UNKNOWN;
  Node count = count_of(analysis, loop);
  if (range_in_any_launch(&analysis->program, count).hi < FEW_TRIPS) return TRIPS_FEW;
  return node_is_predictable(&analysis->program, count) ? TRIPS_BOUNDED : TRIPS_COUNTED;
}

Memo classify_loops(Analysis *analysis) {
  Memo trips = NULL;
  const Loop **loops = loops_of(analysis->flow, analysis->function);
  FOR_EACH(loop, loops) memo_set_number(&trips, KEY(shim_loop_header(*loop)), trips_of(analysis, *loop));
  arrfree(loops);
  return trips;
}

static size_t copies_of(Analysis *analysis, const Loop *loop) {
  int64_t count =
      shim_must_unroll(loop) ? range_in_any_launch(&analysis->program, count_of(analysis, loop)).hi : 0;
  return count > 0 && count < FEW_TRIPS ? count : 1;
}

bool grows_beyond(Analysis *analysis, size_t limit) {
  size_t size = 0;
  FOR_INSTRUCTIONS(instruction, analysis->function) {
    Value callee = LLVMIsACallInst(instruction) ? callee_of(instruction) : NULL;
    size_t own = callee && is_libdevice(callee) ? instruction_count(callee) : 1;
    for (const Loop *loop = shim_loop_of(analysis->flow, block_of(instruction)); loop && own <= limit;
         loop = shim_parent_loop(loop))
      own *= copies_of(analysis, loop);
    if ((size += own) > limit) return true;
  }
  return false;
}

static bool may_wait(Value instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
         assembly_of(instruction) || starts_with(callee_name(instruction), "llvm.nvvm.atomic.");
}

static bool reads_what_others_write(Roots *roots, Value instruction) {
  static const char *const qualifiers[] = {"ld.volatile",
                                           "ld.acquire",
                                           "ld.relaxed",
                                           "ld.global.acquire",
                                           "ld.global.volatile",
                                           "ld.global.relaxed",
                                           ".cv",
                                           ".cg",
                                           "atom."};
  if (!may_wait(instruction) || !LLVMGetFirstUse(instruction)) return false;
  const char *assembly = assembly_of(instruction);
  if (!assembly) {
    Value root = single_root(roots, operand(instruction, 0));
    return !root || (!LLVMIsAAllocaInst(root) && address_space(root) != ADDRESS_SPACE_SHARED);
  }
  for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; ++i)
    if (strstr(assembly, qualifiers[i])) return !strstr(assembly, ".shared");
  return false;
}

bool polls_global_memory(Roots *roots, Memo *trips) {
  FOR_INSTRUCTIONS(instruction, roots->function) {
    const Loop *loop = shim_loop_of(roots->flow, block_of(instruction));
    if (loop && reads_what_others_write(roots, instruction) &&
        memo_number(trips, KEY(shim_loop_header(loop))) == TRIPS_UNKNOWN)
      return true;
  }
  return false;
}
