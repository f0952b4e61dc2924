// Describes a failed comparison to the device runtime, as a Question of `common/channel.h`.
//
// A question marker is a call that holds the fields as its operands. So they follow when a value is replaced
// or a loop is copied, and go when the comparison folds away.
#pragma once

#include "form.h"

// A field that the runtime does not need is undefined.
enum {
  QUESTION_ADDRESS,
  QUESTION_ORIGIN,
  QUESTION_SITE,
  QUESTION_WIDTH,
  QUESTION_BASE,
  QUESTION_SIZE,
  QUESTION_FIELDS
};

Value build_question_marker(Unit *unit, Value fields[QUESTION_FIELDS]);
bool is_question_marker(Value instruction);
void read_question(Value marker, Value fields[QUESTION_FIELDS]);

// These build at the builder's position. The first returns whether the access is to be performed.
Value build_judgement(Form *form, Value marker);
// For an access of constant width. Returns the address at which it is to be performed.
Value build_redirection(Form *form, Value marker, bool has_failed);
// For bounds that are final. Unless `is_inline`, the record is written by a call.
void build_record(Form *form, const Value fields[QUESTION_FIELDS], bool is_inline);
