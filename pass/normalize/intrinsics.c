#include "intrinsics.h"

#include "common/site.h"
#include "inline_ptx.h"
#include "ir/build.h"
#include "markers.h"
#include "pointers.h"
#include "ptx/opcodes.h"
#include "roots.h"
#include "tensor_copies.h"

#include <stdlib.h>
#include <string.h>

static void mark_fixed(Unit *unit, Value call, unsigned index, uint32_t width, uint32_t flags) {
  mark_operand(unit, call, index, (AccessShape){word(unit, width), width, flags});
}

// llvm.nvvm.cp.async.{ca,cg}.shared.global.SIZE[.s], where .s gives a shorter source length.
static void mark_async_copy(Unit *unit, Value call, const char *size) {
  uint32_t width = strtoul(size, NULL, 10);
  mark_operand(
      unit, call, 1,
      (AccessShape){LLVMGetNumArgOperands(call) > 2 ? operand(call, 2) : word(unit, width), width, 0});
  mark_fixed(unit, call, 0, width, SITE_WRITES);
}

// llvm.nvvm.wmma.mMnNkK.{load,store}.{a,b,c,d}.{row,col}.stride.TYPE. The whole warp passes one pointer.
static void mark_matrix(Unit *unit, Value call, const char *shape) {
  char *rest = NULL;
  uint64_t m = strtoul(shape + 1, &rest, 10);
  uint64_t n = strtoul(rest + 1, &rest, 10);
  uint64_t k = strtoul(rest + 1, &rest, 10);
  uint64_t rows = strstr(rest, ".b.") ? k : m;
  uint64_t columns = strstr(rest, ".a.") ? k : n;
  bool is_row_major = strstr(rest, ".row.");
  uint64_t bits = strtoul(strpbrk(rest, "0123456789"), NULL, 10);

  build_before(unit, call);
  Value stride = LLVMBuildZExt(unit->builder, operand(call, LLVMGetNumArgOperands(call) - 1), unit->i64, "");
  Value elements =
      plus(unit, LLVMBuildMul(unit->builder, stride, word(unit, (is_row_major ? rows : columns) - 1), ""),
           word(unit, is_row_major ? columns : rows));
  Value width = bits < 8 ? LLVMBuildUDiv(unit->builder, elements, word(unit, 8 / bits), "")
                         : LLVMBuildMul(unit->builder, elements, word(unit, bits / 8), "");
  mark_operand(unit, call, 0,
               (AccessShape){width, bits < 8 ? 1 : bits / 8, starts_with(rest, ".store") ? SITE_WRITES : 0});
}

static void mark_row(Unit *unit, Value call, const char *name) {
  build_before(unit, call);
  Value pointer = operand(call, 0);
  Value width = build_width_if(unit, build_names_row(unit, rows_of((PtxText){name, strchr(name, '\0')})),
                               word(unit, ROW_BYTES));
  Value marker =
      build_access_marker(unit, pointer, (AccessShape){width, ROW_BYTES, *name == 's' ? SITE_WRITES : 0});
  Value address = LLVMBuildPtrToInt(unit->builder, pointer, unit->i64, "");
  address = build_safe_address(unit, address, build_outcome(unit, marker), address_space(pointer));
  LLVMSetOperand(call, 0, LLVMBuildIntToPtr(unit->builder, address, LLVMTypeOf(pointer), ""));
}

// The destination comes first, then any mbarrier, the source and the size. The mask of a multicast only says
// which blocks get it.
static void mark_bulk_copy(Unit *unit, Value call, unsigned source) {
  mark_operand(unit, call, source, (AccessShape){operand(call, source + 1), BULK_ALIGNMENT, 0});
  mark_operand(unit, call, 0, (AccessShape){operand(call, source + 1), BULK_ALIGNMENT, SITE_WRITES});
}

// llvm.nvvm.cp.async.bulk.tensor.{g2s,s2g,reduce}...Nd. The shared side comes first, then a load's mbarrier,
// the map and the coordinates.
static void mark_tensor_copy(Unit *unit, Value call, const char *name) {
  bool is_load = starts_with(name, "g2s.");
  unsigned map = 1 + is_load;
  uint32_t flags = is_load ? 0 : SITE_WRITES | (starts_with(name, "reduce.") ? SITE_ATOMIC : 0);
  Value *coordinates = NULL;
  for (unsigned i = map + 1; LLVMTypeOf(operand(call, i)) == unit->i32; ++i)
    arrput(coordinates, operand(call, i));
  build_before(unit, call);
  Value bytes = build_box_bytes(unit, operand(call, map));
  Value passed = build_descriptor_marker(unit, build_address(unit, operand(call, map)), DESCRIPTOR_TENSOR_MAP,
                                         coordinates, LLVMConstAllOnes(unit->i1), flags);
  arrfree(coordinates);
  if (is_load)
    mark_fixed(unit, call, 1, BARRIER_BYTES, SITE_WRITES | SITE_ATOMIC);
  else
    shim_move_before(call, LLVMGetBasicBlockTerminator(build_even_fork(unit, call, passed).usual));
  mark_operand(unit, call, 0, (AccessShape){bytes, BULK_ALIGNMENT, is_load ? SITE_WRITES : 0});
}

// Maps the whole variable instead of an address in it, so that the result has the variable's bounds.
static void map_whole_variable(Unit *unit, Value call) {
  Value address = operand(call, 0);
  Value *roots = roots_of(address);
  if (arrlen(roots) == 1 && LLVMIsAGlobalVariable(roots[0]) &&
      address_space(roots[0]) == ADDRESS_SPACE_SHARED) {
    build_before(unit, call);
    Value offset = minus(unit, build_address(unit, address), build_address(unit, roots[0]));
    Value start =
        CALL(unit, unit->pointer, callee_name(call), build_generic(unit, roots[0]), operand(call, 1));
    replace_and_erase(call, LLVMBuildGEP2(unit->builder, unit->i8, start, &offset, 1, ""));
  }
  arrfree(roots);
}

static const char *after(const char *text, const char *prefix) {
  return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static bool only_names_memory(const char *name) {
  static const char *const prefixes[] = {"isspacep.",
                                         "mapa",
                                         "getctarank",
                                         "prefetch",
                                         "applypriority.",
                                         "discard.",
                                         "reflect",
                                         "texsurf.",
                                         "cp.async.bulk.prefetch.",
                                         "fence.",
                                         "cp.async.bulk.tensor.prefetch."};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; ++i)
    if (starts_with(name, prefixes[i])) return true;
  return false;
}

// Returns why the intrinsic stays unchecked, or null.
static const char *mark_intrinsic(Unit *unit, Value call, const char *name) {
  bool takes_pointer = false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i) takes_pointer |= is_pointer(operand(call, i));
  if (!takes_pointer || only_names_memory(name)) return NULL;
  if (starts_with(name, "atomic."))
    mark_fixed(unit, call, 0, LLVMStoreSizeOfType(unit->layout, LLVMTypeOf(call)), SITE_WRITES | SITE_ATOMIC);
  else if (starts_with(name, "ldu."))
    mark_fixed(unit, call, 0, LLVMStoreSizeOfType(unit->layout, LLVMTypeOf(call)), 0);
  else if (starts_with(name, "cp.async.c"))
    mark_async_copy(unit, call, strpbrk(name, "0123456789"));
  else if (starts_with(name, "wmma.m") && strstr(name, ".stride."))
    mark_matrix(unit, call, after(name, "wmma."));
  else if (starts_with(name, "mbarrier.") || starts_with(name, "cp.async.mbarrier."))
    mark_fixed(unit, call, 0, BARRIER_BYTES, strstr(name, ".wait") ? 0 : SITE_WRITES | SITE_ATOMIC);
  else if (starts_with(name, "ldmatrix.") || starts_with(name, "stmatrix."))
    mark_row(unit, call, name);
  else if (starts_with(name, "cp.async.bulk.tensor."))
    mark_tensor_copy(unit, call, after(name, "cp.async.bulk.tensor."));
  else if (starts_with(name, "cp.async.bulk.shared.cta.to.global"))
    mark_bulk_copy(unit, call, 1);
  else if (starts_with(name, "cp.async.bulk.global.to.") ||
           starts_with(name, "cp.async.bulk.shared.cta.to.cluster"))
    mark_bulk_copy(unit, call, 2);
  else
    return "gpubounds does not know this intrinsic";
  return NULL;
}

UncheckedAccess *mark_special_accesses(Unit *unit, Value function) {
  UncheckedAccess *unchecked = NULL;
  Memo mapped = NULL;
  Value *calls = NULL;
  FOR_INSTRUCTIONS(instruction, function)
    if (LLVMIsACallInst(instruction)) arrput(calls, instruction);
  FOR_EACH(call, calls) {
    Value instruction = *call;
    const char *intrinsic = after(callee_name(instruction), "llvm.nvvm.");
    const char *reason = NULL;
    if (is_cluster_mapping(instruction))
      map_whole_variable(unit, instruction);
    else if (intrinsic)
      reason = mark_intrinsic(unit, instruction, intrinsic);
    else if (assembly_of(instruction))
      reason = mark_inline_ptx(unit, &instruction, &mapped);
    if (reason) arrput(unchecked, ((UncheckedAccess){instruction, reason}));
  }
  arrfree(calls);
  hmfree(mapped);
  return unchecked;
}
