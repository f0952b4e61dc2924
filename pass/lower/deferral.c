#include "deferral.h"

#include "flush_points.h"
#include "normalize/calls.h"
#include "normalize/invariance.h"
#include "normalize/pointers.h"
#include "questions.h"

#include <stdlib.h>

typedef uint64_t FaultSet;
enum { FAULT_LIMIT = 64 };
// Of faults at flush points in all; and the records that are written without a call.
enum { FLUSHED_LIMIT = 256, INLINE_RECORD_LIMIT = 4 };

typedef struct {
  Value marker;
  unsigned loop_depth, order;
  Value saved[QUESTION_FIELDS],
      slots[QUESTION_FIELDS]; // What each field is computed from, unless it is invariant.
} Fault;

typedef struct {
  Value position;
  FaultSet pending;
} Flush;

typedef struct {
  Form *form;
  Invariance invariance;
  Fault *faults;
  Flush *flushes;
  Value mask; // A variable with one bit for each fault.
  bool is_inline;
} Deferral;

static int innermost_first(const void *first, const void *second) {
  const Fault *a = first;
  const Fault *b = second;
  return a->loop_depth != b->loop_depth ? (int)(b->loop_depth - a->loop_depth) : (int)(a->order - b->order);
}

static Fault *find_faults(const Roots *roots) {
  Fault *faults = NULL;
  FOR_INSTRUCTIONS(marker, roots->function)
    if (is_question_marker(marker)) {
      Fault fault = {.marker = marker,
                     .loop_depth = shim_loop_depth(roots->flow, block_of(marker)),
                     .order = arrlenu(faults)};
      arrput(faults, fault);
    }
  if (faults) qsort(faults, arrlenu(faults), sizeof *faults, innermost_first);
  if (arrlen(faults) > FAULT_LIMIT) arrsetlen(faults, FAULT_LIMIT);
  return faults;
}

// Follows one fault from an instruction on, and adds it to the flush points that it comes to first.
static void propagate(Memo *pending, Value start, FaultSet fault) {
  Value *starts = NULL;
  Memo seen = NULL;
  arrput(starts, start);
  while (arrlen(starts)) {
    Value at = arrpop(starts);
    while (!is_flush_point(at) && !LLVMIsATerminatorInst(at)) at = LLVMGetNextInstruction(at);
    if (is_flush_point(at)) {
      FaultSet before = memo_number(pending, KEY(at));
      memo_set_number(pending, KEY(at), before | fault);
      continue;
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(at); ++i)
      if (memo_add(&seen, KEY(LLVMGetSuccessor(at, i))))
        arrput(starts, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
  }
  arrfree(starts);
  hmfree(seen);
}

static size_t count_flushed(Memo pending, FaultSet faults) {
  size_t count = 0;
  for (ptrdiff_t i = 0; i < hmlen(pending); ++i) count += __builtin_popcountll(pending[i].value & faults);
  return count;
}

// Leaves out the faults that would make the flush points too large.
static void find_flushes(Deferral *deferral) {
  Memo pending = NULL;
  FaultSet kept = 0;
  size_t count = 0;
  for (; count < arrlenu(deferral->faults); kept |= (FaultSet)1 << count++) {
    propagate(&pending, deferral->faults[count].marker, (FaultSet)1 << count);
    if (count_flushed(pending, UINT64_MAX) > FLUSHED_LIMIT) break;
  }
  arrsetlen(deferral->faults, count);
  FOR_INSTRUCTIONS(position, deferral->form->function) {
    Flush flush = {position, memo_number(&pending, KEY(position)) & kept};
    if (flush.pending) arrput(deferral->flushes, flush);
  }
  hmfree(pending);
}

// The optimiser would keep the result of any real arithmetic in a register until the flush.
static bool costs_nothing(Invariance *invariance, Value instruction) {
  return is_pure(invariance, instruction) &&
         (LLVMIsACastInst(instruction) || LLVMIsALoadInst(instruction) ||
          starts_with(callee_name(instruction), "llvm.nvvm.read.ptx.sreg.") ||
          (LLVMIsAGetElementPtrInst(instruction) &&
           gep_constant_offset(invariance->roots->unit->layout, instruction, &(int64_t){0})));
}

// The narrowest value that a field follows from, which is most often an index that the comparison needs
// anyway.
static Value source_of(Invariance *invariance, Value value) {
  while (is_integer(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 32) {
    LLVMOpcode opcode = opcode_of(value);
    bool is_sum = opcode == LLVMAdd || opcode == LLVMMul;
    if (!is_sum && opcode != LLVMSExt && opcode != LLVMZExt) break;
    unsigned side = is_sum && is_invariant(invariance, operand(value, 0));
    if (is_sum && !is_invariant(invariance, operand(value, 1 - side))) break;
    value = operand(value, side);
  }
  return value;
}

static Value mask_of(const Deferral *deferral, FaultSet faults) {
  return LLVMConstInt(LLVMGetAllocatedType(deferral->mask), faults, false);
}
static Value load_mask(const Deferral *deferral) {
  return load(deferral->form->unit, LLVMGetAllocatedType(deferral->mask), deferral->mask);
}

static void save_fault(Deferral *deferral, Fault *fault) {
  Unit *unit = deferral->form->unit;
  build_before(unit, fault->marker);
  for (int i = 0; i < QUESTION_FIELDS; ++i) {
    if (is_invariant(&deferral->invariance, operand(fault->marker, i))) continue;
    fault->saved[i] = source_of(&deferral->invariance, operand(fault->marker, i));
    fault->slots[i] = build_variable(deferral->form->function, LLVMTypeOf(fault->saved[i]));
    // Volatile keeps the slot out of the registers, and its address in the local space.
    LLVMSetVolatile(store(unit, fault->saved[i], build_local(unit, fault->slots[i])), true);
  }
  store(unit, either(unit, load_mask(deferral), mask_of(deferral, (FaultSet)1 << (fault - deferral->faults))),
        deferral->mask);
}

static Value restore_field(Deferral *deferral, const Fault *fault, int field) {
  Unit *unit = deferral->form->unit;
  hmfree(deferral->invariance.copies);
  if (fault->slots[field]) {
    Value saved = load(unit, LLVMTypeOf(fault->saved[field]), build_local(unit, fault->slots[field]));
    LLVMSetVolatile(saved, true);
    memo_set(&deferral->invariance.copies, KEY(fault->saved[field]), saved);
  }
  return rematerialize(&deferral->invariance, operand(fault->marker, field));
}

// The field of the one fault in `chosen`. Faults with the same invariant value share a select.
static Value choose_field(Deferral *deferral, FaultSet pending, Value chosen, int field) {
  Unit *unit = deferral->form->unit;
  Value result = NULL;
  while (pending) {
    const Fault *fault = &deferral->faults[__builtin_ctzll(pending)];
    FaultSet alike = pending & -pending;
    for (FaultSet rest = fault->slots[field] ? 0 : pending; rest; rest &= rest - 1)
      if (operand(deferral->faults[__builtin_ctzll(rest)].marker, field) == operand(fault->marker, field))
        alike |= rest & -rest;
    Value own = restore_field(deferral, fault, field);
    result = result
                 ? choose(unit, is_nonzero(unit, both(unit, chosen, mask_of(deferral, alike))), own, result)
                 : own;
    pending &= ~alike;
  }
  return result;
}

// Returns the block that writes one record after another.
static BasicBlock build_flush(Deferral *deferral, Flush flush) {
  Unit *unit = deferral->form->unit;
  build_before(unit, flush.position);
  Fork fork = build_fork(unit, flush.position, is_zero(unit, load_mask(deferral)));
  Value mask = load_mask(deferral);
  Value chosen = both(unit, mask, LLVMBuildNeg(unit->builder, mask, ""));
  Value fields[QUESTION_FIELDS];
  for (int i = 0; i < QUESTION_FIELDS; ++i) fields[i] = choose_field(deferral, flush.pending, chosen, i);
  build_record(deferral->form, fields, deferral->is_inline);
  Value rest = flush.pending & (flush.pending - 1) ? minus(unit, mask, chosen) : mask_of(deferral, 0);
  store(unit, rest, deferral->mask);
  Value onward = LLVMGetBasicBlockTerminator(fork.rare);
  LLVMBuildCondBr(unit->builder, is_zero(unit, rest), fork.join, fork.rare);
  LLVMInstructionEraseFromParent(onward);
  build_before(unit, flush.position);
  store(unit, mask_of(deferral, 0), deferral->mask); // Frees its register.
  return fork.rare;
}

static void build_flushes(Deferral *deferral) {
  BasicBlock *writers = NULL;
  FOR_EACH(flush, deferral->flushes) arrput(writers, build_flush(deferral, *flush));
  Flow *flow = shim_flow_create(deferral->form->function);
  FOR_EACH(writer, writers)
    if (shim_loop_of(flow, *writer)) shim_forbid_unrolling(shim_loop_of(flow, *writer));
  shim_flow_destroy(flow);
  arrfree(writers);
}

// A call costs registers, unless the twin has one anyway. Beside any, ptxas runs asynchronous matrix products
// one by one.
static bool may_inline(const Form *form, size_t records) {
  return (records <= INLINE_RECORD_LIMIT && !form->looks_up) || mentions(form->function, "wgmma") ||
         mentions(form->function, "setmaxnreg");
}

// A record in a loop would hold registers throughout, and ptxas would start that loop with a yield, after
// which a warp no longer reconverges where it would have.
static size_t count_records(const Deferral *deferral) {
  FOR_EACH(flush, deferral->flushes)
    if (shim_loop_of(deferral->invariance.roots->flow, block_of(flush->position))) return SIZE_MAX;
  return arrlenu(deferral->flushes);
}

void defer_records(Form *twin) {
  Unit *unit = twin->unit;
  Roots *roots = roots_create(unit, twin->function);
  Deferral deferral = {.form = twin,
                       .invariance = {.roots = roots, .is_repeatable = costs_nothing},
                       .faults = find_faults(roots)};
  find_flushes(&deferral);
  if (arrlen(deferral.faults)) {
    FOR_INSTRUCTIONS(instruction, twin->function) memo_add(&deferral.invariance.inside, KEY(instruction));
    deferral.is_inline = may_inline(twin, count_records(&deferral));
    deferral.mask = build_variable(twin->function, arrlen(deferral.faults) > 32 ? unit->i64 : unit->i32);
    build_at_entry(unit, twin->function);
    store(unit, mask_of(&deferral, 0), deferral.mask);
    FOR_EACH(fault, deferral.faults) save_fault(&deferral, fault);
    build_flushes(&deferral);
    FOR_EACH(fault, deferral.faults) LLVMInstructionEraseFromParent(fault->marker);
  }
  arrfree(deferral.faults);
  arrfree(deferral.flushes);
  invariance_destroy(&deferral.invariance);
  roots_destroy(roots);
}

void record_at_once(Form *twin) {
  bool is_inline = may_inline(twin, SIZE_MAX);
  FOR_INSTRUCTIONS(marker, twin->function) {
    if (is_question_marker(marker)) {
      Value fields[QUESTION_FIELDS];
      read_question(marker, fields);
      build_before(twin->unit, marker);
      build_record(twin, fields, is_inline);
    }
    if (is_question_marker(marker) || is_flush_marker(marker)) LLVMInstructionEraseFromParent(marker);
  }
}
