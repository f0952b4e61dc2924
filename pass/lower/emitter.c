#include "emitter.h"

#include "common/channel.h"

_Static_assert(sizeof(Question) == JUDGE_ARGUMENTS * sizeof(uint64_t), "each field is one word");

Value inquiry_of(Emitter *emitter) {
  // Sharing the caller's keeps the frames of a recursion small.
  if (emitter->caller_scope) return LLVMGetPreviousParam(emitter->caller_scope);
  if (!emitter->inquiry) {
    emitter->inquiry =
        build_variable(emitter->unit, emitter->function, LLVMArrayType2(emitter->unit->i8, INQUIRY_BYTES));
    LLVMSetAlignment(emitter->inquiry, _Alignof(Object));
  }
  return build_local(emitter->unit, emitter->inquiry);
}

Value build_question(Emitter *emitter, const Value arguments[JUDGE_ARGUMENTS], bool is_final) {
  Unit *unit = emitter->unit;
  Value inquiry = inquiry_of(emitter);
  // Volatile, so that these stay on the rare side and each needs its registers only briefly.
  for (size_t i = 0; i < (is_final ? JUDGE_SCOPE : JUDGE_ARGUMENTS); ++i)
    LLVMSetVolatile(store(unit, arguments[i], build_byte_offset(unit, inquiry, i * sizeof(uint64_t))), true);
  if (!is_final) return CALL(unit, unit->i1, "__gpubounds_judge", inquiry);
  CALL(unit, NULL, "__gpubounds_convict", inquiry);
  return NULL;
}
