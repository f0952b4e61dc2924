#include "provenance.h"

#include "ir/loops.h"
#include "markers.h"
#include "pointers.h"
#include "roundings.h"

// What an integer may be based on: a set that only grows, so each value is revisited a few times at most.
typedef unsigned Origins;
enum {
  NO_BASE = 1 << 0,
  WIDE_ARGUMENT = 1 << 1,   // A kernel's 64-bit integer.
  WIDE_UNKNOWN = 1 << 2,    // Any other 64-bit integer.
  PRIVATE_POINTER = 1 << 3, // The generic address of a shared or local variable.
  GENERIC_POINTER = 1 << 4,
  SHARED_POINTER = 1 << 5, // An address within the shared space, which 32 bits hold.
  UNCLEAR = 1 << 6,
  ANY_POINTER = PRIVATE_POINTER | GENERIC_POINTER | SHARED_POINTER,
  ANY_GENERIC_BASE = WIDE_ARGUMENT | WIDE_UNKNOWN | PRIVATE_POINTER | GENERIC_POINTER,
};

enum { STRIDE_SEARCH_LIMIT = 16, OFFSET_BITS = 32, LOW_MASK_LIMIT = 1 << 24 };
// Rounding to more than a page looks for the header of a pool, outside the slice that it starts from.
enum { ALIGNMENT_LIMIT = 4096 };

static bool is_within(Origins origins, Origins allowed) { return !(origins & ~allowed); }
static bool is_wide(Value value) { return LLVMGetIntTypeWidth(LLVMTypeOf(value)) >= 64; }

static bool is_launch_value(const Unit *unit, Value value) {
  int64_t offset = 0;
  Value parameter = LLVMIsALoadInst(value) ? strip_fields(unit, operand(value, 0), &offset) : value;
  return LLVMIsAArgument(parameter) && is_kernel(LLVMGetParamParent(parameter)) &&
         (parameter == value || by_value_type(parameter));
}

static Origins origins_of_pointer(Value pointer) {
  // What lies between a marker and its access has been checked, and has to stay as it is.
  if (is_access_marker(pointer)) return GENERIC_POINTER | UNCLEAR;
  if (address_space(pointer) == ADDRESS_SPACE_SHARED) return SHARED_POINTER;
  if (address_space(pointer) > ADDRESS_SPACE_GLOBAL) return GENERIC_POINTER | UNCLEAR;
  while (derived_from(pointer)) pointer = derived_from(pointer);
  return LLVMIsAAllocaInst(pointer) || address_space(pointer) == ADDRESS_SPACE_SHARED ? PRIVATE_POINTER
                                                                                      : GENERIC_POINTER;
}

static Origins infer(Provenance *provenance, Value value);

// Empty for an undefined value, and for an instruction that has not been reached yet.
static Origins origins_of(Provenance *provenance, Value value) {
  if (LLVMIsAInstruction(value)) return memo_number(&provenance->origins, KEY(value));
  return LLVMIsUndef(value) ? 0 : infer(provenance, value);
}

static bool is_offset_beside(Provenance *provenance, Value value, unsigned side) {
  Origins term = origins_of(provenance, operand(value, side));
  Origins other = origins_of(provenance, operand(value, 1 - side));
  if (term == NO_BASE) return true;
  if (memo_has(&provenance->strides, KEY(value, side))) return !(term & ANY_POINTER);
  // The host does not know where shared and local variables lie, so it cannot pass a distance from one.
  return is_within(other, PRIVATE_POINTER | SHARED_POINTER) &&
         is_within(term, NO_BASE | WIDE_ARGUMENT | UNCLEAR);
}

unsigned base_side(Provenance *provenance, Value value) {
  return opcode_of(value) != LLVMSub && !is_offset_beside(provenance, value, 1);
}

static bool is_read_from_memory(Value value) {
  while (LLVMIsACastInst(value)) value = operand(value, 0);
  return LLVMIsALoadInst(value);
}

// An xor with a link, or of a number with a key, gives the address of another object.
static bool may_decode(Provenance *provenance, Value value, unsigned side) {
  Origins base = origins_of(provenance, operand(value, side));
  Value key = operand(value, 1 - side);
  return opcode_of(value) == LLVMXor && base != NO_BASE &&
         (!is_within(base, ANY_POINTER) || origins_of(provenance, key) != NO_BASE ||
          is_read_from_memory(key));
}

static bool is_low_mask(Provenance *provenance, Value mask) {
  int64_t literal = 0;
  if (constant_value(mask, &literal)) return literal >= 0 && literal < LOW_MASK_LIMIT;
  return above_low_mask(mask) && !(origins_of(provenance, mask) & ANY_POINTER);
}

static bool gives_low_bits(Provenance *provenance, Value value) {
  if (opcode_of(value) == LLVMURem || opcode_of(value) == LLVMSRem) return true;
  return opcode_of(value) == LLVMAnd &&
         (is_low_mask(provenance, operand(value, 0)) || is_low_mask(provenance, operand(value, 1)));
}

// A longer shift puts the high half of an address in place.
static bool is_scaling(Value value) {
  int64_t distance = 0;
  return opcode_of(value) == LLVMMul ||
         (opcode_of(value) == LLVMShl &&
          (!constant_value(operand(value, 1), &distance) || distance < OFFSET_BITS));
}

// For a result that is computed from `inputs`, and is not one of them plus an offset.
static Origins without_base(Value value, Origins inputs) {
  if (inputs & ANY_POINTER) return inputs | UNCLEAR;
  if (!is_wide(value) || is_scaling(value)) return NO_BASE;
  return inputs == NO_BASE && opcode_of(value) != LLVMShl ? NO_BASE : inputs | UNCLEAR;
}

static Origins infer_binary(Provenance *provenance, Value value) {
  Origins left = origins_of(provenance, operand(value, 0));
  Origins right = origins_of(provenance, operand(value, 1));
  if (!left || !right) return 0;
  Rounding rounding = read_rounding(value);
  if (rounding.source && cleared_bits(rounding) < ALIGNMENT_LIMIT)
    return origins_of(provenance, rounding.source);
  if (gives_low_bits(provenance, value)) return NO_BASE;
  LLVMOpcode opcode = opcode_of(value);
  if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMOr || opcode == LLVMXor) {
    unsigned side = base_side(provenance, value);
    if (is_offset_beside(provenance, value, 1 - side) && !may_decode(provenance, value, side))
      return side ? right : left;
  }
  return without_base(value, left | right);
}

static Origins infer_conversion(Provenance *provenance, Value value) {
  Value source = operand(value, 0);
  Origins origins = is_pointer(source) ? origins_of_pointer(source) : origins_of(provenance, source);
  unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(value));
  bool holds_address =
      origins == SHARED_POINTER ? bits >= 32 && bits <= 64 : is_pointer(source) && bits == 64;
  return holds_address || !origins ? origins : without_base(value, origins);
}

static Origins infer_merge(Provenance *provenance, Value value) {
  Origins origins = 0;
  for (int i = LLVMIsASelectInst(value) ? 1 : 0; i < LLVMGetNumOperands(value); ++i)
    origins |= origins_of(provenance, operand(value, i));
  return origins;
}

// An intrinsic such as min gives what went into it, and a shuffle gives another thread's value.
static Origins infer_call(Provenance *provenance, Value call) {
  Origins inputs = 0;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i)
    if (is_integer(operand(call, i))) inputs |= origins_of(provenance, operand(call, i));
  bool is_extreme =
      starts_with(callee_name(call), "llvm.umin.") || starts_with(callee_name(call), "llvm.umax.") ||
      starts_with(callee_name(call), "llvm.smin.") || starts_with(callee_name(call), "llvm.smax.");
  if (is_extreme && !inputs) return 0;
  return is_wide(call) && !is_extreme ? WIDE_UNKNOWN | (inputs & ANY_POINTER ? inputs | UNCLEAR : 0)
                                      : without_base(call, inputs);
}

static Origins infer(Provenance *provenance, Value value) {
  int64_t literal = 0;
  if (constant_value(value, &literal)) return literal >> OFFSET_BITS == literal >> 63 ? NO_BASE : UNCLEAR;
  if (is_binary(value)) return infer_binary(provenance, value);
  switch (opcode_of(value)) {
  case LLVMPtrToInt:
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
  case LLVMFreeze: return infer_conversion(provenance, value);
  case LLVMPHI:
  case LLVMSelect: return infer_merge(provenance, value);
  case LLVMCall: return infer_call(provenance, value);
  case LLVMFPToSI:
  case LLVMFPToUI: return NO_BASE;
  default:
    if (!is_wide(value) || memo_has(&provenance->alignments, KEY(value))) return NO_BASE;
    return is_launch_value(provenance->unit, value) ? WIDE_ARGUMENT : WIDE_UNKNOWN;
  }
}

// Returns whether `value` is `phi` plus something, and notes the terms that the loop does not change.
static bool find_strides(Provenance *provenance, const Loop *loop, Value value, Value phi, int *budget) {
  if (value == phi) return true;
  if (--*budget < 0 || !is_defined_in(loop, value)) return false;
  LLVMOpcode opcode = opcode_of(value);
  bool is_found = false;
  if (opcode == LLVMPHI || opcode == LLVMSelect)
    for (int i = opcode == LLVMSelect; *budget > 0 && i < LLVMGetNumOperands(value); ++i)
      is_found |= find_strides(provenance, loop, operand(value, i), phi, budget);
  for (int side = 0; !is_found && side < (opcode == LLVMAdd ? 2 : opcode == LLVMSub); ++side) {
    is_found = find_strides(provenance, loop, operand(value, side), phi, budget);
    Value step = operand(value, 1 - side);
    if (is_found && (!is_defined_in(loop, step) || is_launch_value(provenance->unit, step)))
      memo_add(&provenance->strides, KEY(value, 1 - side));
  }
  return is_found;
}

static void find_all_strides(Provenance *provenance, Value function) {
  Flow *flow = shim_flow_create(function);
  const Loop **loops = loops_of(flow, function);
  FOR_EACH(loop, loops)
    for (Value phi = LLVMGetFirstInstruction(shim_loop_header(*loop)); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
      for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i)
        find_strides(provenance, *loop, LLVMGetIncomingValue(phi, i), phi, &(int){STRIDE_SEARCH_LIMIT});
  arrfree(loops);
  shim_flow_destroy(flow);
}

static void enqueue_users(Value value, Value **queue, Memo *is_queued) {
  FOR_USES(use, value) {
    Value user = LLVMGetUser(use);
    if (!is_integer(user) || memo_number(is_queued, KEY(user))) continue;
    memo_set_number(is_queued, KEY(user), true);
    arrput(*queue, user);
  }
}

// A rounding looks past its division or shift, at the source.
static bool may_start_rounding(Value value) {
  LLVMOpcode opcode = opcode_of(value);
  return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr;
}

Provenance provenance_create(Unit *unit, Value function) {
  Provenance provenance = {.unit = unit};
  find_all_strides(&provenance, function);
  Value *queue = NULL;
  Memo is_queued = NULL;
  FOR_INSTRUCTIONS(instruction, function) {
    if (!is_integer(instruction)) continue;
    Value alignment = variable_alignment(read_rounding(instruction));
    if (alignment) memo_add(&provenance.alignments, KEY(alignment));
    memo_add(&is_queued, KEY(instruction));
    arrput(queue, instruction);
  }
  for (ptrdiff_t next = 0; next < arrlen(queue); ++next) {
    Value value = queue[next];
    memo_set_number(&is_queued, KEY(value), false);
    Origins before = origins_of(&provenance, value);
    Origins after = before | infer(&provenance, value);
    memo_set_number(&provenance.origins, KEY(value), after);
    if (after != before || may_start_rounding(value)) enqueue_users(value, &queue, &is_queued);
  }
  arrfree(queue);
  hmfree(is_queued);
  return provenance;
}

void provenance_destroy(Provenance *provenance) {
  hmfree(provenance->origins);
  hmfree(provenance->strides);
  hmfree(provenance->alignments);
}

bool has_base(Provenance *provenance, Value value, unsigned space) {
  Origins origins = origins_of(provenance, value);
  if (space == ADDRESS_SPACE_SHARED) return origins == SHARED_POINTER;
  return space <= ADDRESS_SPACE_GLOBAL && origins && is_within(origins, ANY_GENERIC_BASE);
}
