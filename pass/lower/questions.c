#include "questions.h"

#include "common/channel.h"
#include "scope.h"

#include <string.h>

#define QUESTION_MARKER MARKER_PREFIX "question"

Value build_question_marker(Unit *unit, Value fields[QUESTION_FIELDS]) {
  return build_call(unit, NULL, QUESTION_MARKER, fields, QUESTION_FIELDS);
}

bool is_question_marker(Value instruction) { return !strcmp(callee_name(instruction), QUESTION_MARKER); }

void read_question(Value marker, Value fields[QUESTION_FIELDS]) {
  for (int i = 0; i < QUESTION_FIELDS; ++i) fields[i] = operand(marker, i);
}

static Value build_question(Form *form, const Value fields[QUESTION_FIELDS]) {
  static const size_t offsets[QUESTION_FIELDS] = {
      offsetof(Question, address), offsetof(Question, origin),      offsetof(Question, site),
      offsetof(Question, width),   offsetof(Question, object.base), offsetof(Question, object.size)};
  Unit *unit = form->unit;
  Value inquiry = inquiry_of(form);
  // Volatile, so that these stay on the rare side and each needs its registers only briefly.
  for (size_t i = 0; i < QUESTION_FIELDS; ++i)
    if (!LLVMIsUndef(fields[i]))
      LLVMSetVolatile(store(unit, fields[i], build_byte_offset(unit, inquiry, offsets[i])), true);
  return inquiry;
}

Value build_judgement(Form *form, Value marker) {
  Value fields[QUESTION_FIELDS];
  read_question(marker, fields);
  Value inquiry = build_question(form, fields);
  return CALL(form->unit, form->unit->i1, "__gpubounds_judge", inquiry, scope_of(form));
}

Value build_redirection(Form *form, Value marker, bool has_failed) {
  Value fields[QUESTION_FIELDS];
  read_question(marker, fields);
  Unit *unit = form->unit;
  return CALL(unit, unit->pointer, has_failed ? "__gpubounds_redirect" : "__gpubounds_check",
              fields[QUESTION_ADDRESS], fields[QUESTION_ORIGIN], fields[QUESTION_SITE], fields[QUESTION_BASE],
              fields[QUESTION_SIZE], scope_of(form));
}

void build_record(Form *form, const Value fields[QUESTION_FIELDS], bool is_inline) {
  build_call(form->unit, NULL, is_inline ? "__gpubounds_record" : "__gpubounds_record_apart",
             (Value[]){build_question(form, fields)}, 1);
}
