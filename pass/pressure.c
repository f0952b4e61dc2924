#include "pressure.h"

#include "prepare/accesses.h"
#include "prepare/markers.h"
#include "prepare/pointers.h"

// In words of 32 bits. A larger array stays in memory.
enum { LIGHT_LIMIT = 24, ARRAY_LIMIT = 128, LIBRARY_CALL_FACTOR = 8 };

static int64_t words_in(const Unit *unit, Type type) {
  bool takes_register = LLVMTypeIsSized(type) && type != unit->i1;
  return takes_register ? ((int64_t)LLVMABISizeOfType(unit->layout, type) + 3) / 4 : 0;
}

static int64_t words_held_by(const Unit *unit, Value instruction) {
  if (!LLVMIsAAllocaInst(instruction)) return words_in(unit, LLVMTypeOf(instruction));
  int64_t words = words_in(unit, LLVMGetAllocatedType(instruction));
  return words > ARRAY_LIMIT ? 0 : words;
}

static int64_t words_during(const Unit *unit, Value instruction) {
  Value callee = callee_of(instruction);
  if (!LLVMIsACallInst(instruction) || is_marker(instruction) || assembly_of(instruction) ||
      (callee && LLVMGetIntrinsicID(callee)))
    return 0;
  return callee && is_libdevice(callee) ? LIBRARY_CALL_FACTOR * words_in(unit, LLVMTypeOf(instruction))
                                        : LIGHT_LIMIT + 1;
}

// Returns how many uses of the value are still to come.
static int64_t add_uses(Memo *pending, Value value, int64_t count) {
  count += (int64_t)memo_number(pending, KEY(value));
  memo_set_number(pending, KEY(value), count);
  return count;
}

// A value counts as live from its place in the text to its last use there.
bool is_light(const Unit *unit, Value function) {
  Memo pending = NULL;
  int64_t live = 0;
  int64_t most = 0;
  FOR_INSTRUCTIONS(instruction, function) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); ++i)
      if (LLVMIsAInstruction(operand(instruction, i)) && !add_uses(&pending, operand(instruction, i), -1))
        live -= words_held_by(unit, operand(instruction, i));
    int64_t uses = 0;
    FOR_USES(use, instruction) ++uses;
    if (add_uses(&pending, instruction, uses)) live += words_held_by(unit, instruction);
    if (live + words_during(unit, instruction) > most) most = live + words_during(unit, instruction);
  }
  hmfree(pending);
  return most <= LIGHT_LIMIT;
}
