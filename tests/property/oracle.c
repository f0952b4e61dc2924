#include "oracle.h"

#include "block.h"
#include "common/fault.h"

Oracle oracle;

static int note(int line, FaultKind kind) {
  if (!oracle.faults[line]) oracle.first_turns[line] = turns;
  oracle.faults[line] |= 1 << kind;
  oracle.has_fault = true;
  return false;
}

int oracle_allows(int line, int object, const void *start, long index, int stride, int width) {
  if (!start) return note(line, FAULT_NULL_POINTER);
  Buffer *buffer = &oracle.buffers[object];
  uint64_t address = (uint64_t)start + (uint64_t)index * stride;
  int64_t from_root = (int64_t)(address - (uint64_t)buffer->root);
  buffer->lowest = MIN(buffer->lowest, from_root);
  buffer->highest = MAX(buffer->highest, MIN(from_root, INT64_MAX - width) + width);
  if (address % width) return note(line, FAULT_MISALIGNED);
  bool is_inside =
      buffer->size >= width && address - (uint64_t)buffer->base <= (uint64_t)(buffer->size - width);
  return is_inside || note(line, FAULT_OUT_OF_BOUNDS);
}

int oracle_allows_index(int line, long index, int count) {
  return (uint64_t)index * sizeof(int) < count * sizeof(int) || note(line, FAULT_OUT_OF_BOUNDS);
}

void oracle_step(void) {
  enum { STEP_LIMIT = 3000 };
  if (++oracle.steps > STEP_LIMIT) longjmp(oracle.too_long, 1);
}

// The handlers of -fsanitize-minimal-runtime.
void __ubsan_handle_add_overflow_minimal(void) { oracle.has_overflowed = true; }
void __ubsan_handle_sub_overflow_minimal(void) { oracle.has_overflowed = true; }
void __ubsan_handle_mul_overflow_minimal(void) { oracle.has_overflowed = true; }
void __ubsan_handle_negate_overflow_minimal(void) { oracle.has_overflowed = true; }
void __ubsan_handle_divrem_overflow_minimal(void) { oracle.has_overflowed = true; }
void __ubsan_handle_shift_out_of_bounds_minimal(void) { oracle.has_overflowed = true; }
void __ubsan_handle_pointer_overflow_minimal(void) { oracle.has_overflowed = true; }
