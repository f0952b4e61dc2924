#include "form.h"

#include "common/channel.h"
#include "normalize/calls.h"

#include <assert.h>
#include <stdlib.h>

enum { LARGE_FORM_CHECKS = 256 };

static Type *extra_parameters(const Form *form) {
  Unit *unit = form->unit;
  Type *extra = NULL;
  if (form->kind == FORM_CALLEE) {
    arrput(extra, LLVMPointerTypeInContext(unit->context, ADDRESS_SPACE_LOCAL));
    arrput(extra, unit->pointer);
  }
  while (form->parameters && arrlenu(extra) < extra_parameter_count(form->parameters))
    arrput(extra, unit->i64);
  return extra;
}

// A clone has its instructions in the same order.
static Memo map_values(Value original, Value clone) {
  Memo map = NULL;
  for (unsigned i = 0; i < LLVMCountParams(original); ++i)
    memo_set(&map, KEY(LLVMGetParam(original, i)), LLVMGetParam(clone, i));
  Value copy = first_instruction(clone);
  FOR_INSTRUCTIONS(instruction, original) {
    assert(opcode_of(instruction) == opcode_of(copy));
    memo_set(&map, KEY(instruction), copy);
    if (LLVMIsATerminatorInst(instruction)) memo_set(&map, KEY(block_of(instruction)), block_of(copy));
    copy = next_instruction(copy);
  }
  return map;
}

static Value mapped(Memo *map, Value value) {
  if (!value || LLVMIsAConstant(value)) return value;
  assert(memo_has(map, KEY(value)));
  return memo_get(map, KEY(value));
}

static Access map_access(const Form *form, Memo *map, Access access) {
  access.marker = mapped(map, access.marker);
  access.shape = access_shape(access.marker);
  access.condition = take_condition(&access.shape);
  access.subscript.index = mapped(map, access.subscript.index);
  FOR_CHECKS(check, &access) {
    check->root = mapped(map, check->root);
    // Only a twin is known to be launched with its plan's verdict.
    if (check->stage == DECIDED_AT_LAUNCH && form->kind != FORM_TWIN) check->stage = DECIDED_ON_DEVICE;
  }
  return access;
}

Form form_create(Form form, Value function, const Access *accesses, Memo trips) {
  Type *extra = extra_parameters(&form);
  form.function = shim_clone_function(function, extra, arrlen(extra));
  arrfree(extra);
  Memo map = map_values(function, form.function);
  FOR_EACH(access, accesses) {
    Access own = map_access(&form, &map, *access);
    if (has_check_from(&own, DECIDED_ON_DEVICE)) arrput(form.accesses, own);
  }
  for (ptrdiff_t i = 0; i < hmlen(trips); ++i)
    memo_set_number(&form.trips, KEY(memo_get(&map, trips[i].key)), trips[i].value);
  hmfree(map);
  bool is_large = arrlen(form.accesses) > LARGE_FORM_CHECKS;
  form.outlines_checks = form.kind != FORM_TWIN && is_large;
  // These take quadratic time, and gain little beside checks.
  if (is_large || form.kind == FORM_ENTRY)
    set_text_attribute(form.function, SKIPPED_PASSES_ATTRIBUTE, "slsr,nary-reassociate");
  form.roots = roots_create(form.unit, form.function);
  form.may_free = LLVMGetNamedFunction(form.unit->module, "free") &&
                  (uses_heap(function) || calls_other_functions(function));
  return form;
}

void form_destroy(Form *form) {
  for (ptrdiff_t i = 0; i < hmlen(form->bounds); ++i) free((void *)form->bounds[i].value);
  if (form->roots) roots_destroy(form->roots);
  arrfree(form->accesses);
  arrfree(form->escaped);
  hmfree(form->trips);
  arrfree(form->outlived);
  hmfree(form->bounds);
  hmfree(form->displacements);
  hmfree(form->region_tests);
}

Value inquiry_of(Form *form) {
  // Sharing the caller's keeps the frames of a recursion small.
  if (form->kind == FORM_CALLEE) return LLVMGetPreviousParam(LLVMGetLastParam(form->function));
  if (!form->inquiry) {
    form->inquiry = build_variable(form->function, LLVMArrayType2(form->unit->i8, INQUIRY_BYTES));
    LLVMSetAlignment(form->inquiry, _Alignof(Question));
  }
  return build_local(form->unit, form->inquiry);
}
