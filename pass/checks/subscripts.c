#include "subscripts.h"

#include "normalize/pointers.h"
#include "symbolic/translation.h"

static bool checks_only_object(const Access *access) {
  Access rest = *access;
  rest.object.stage = DECIDED_AT_COMPILE_TIME;
  return access->object.stage == DECIDED_ON_DEVICE && access->object.root && !access->may_be_out_of_scope &&
         !has_check_from(&rest, DECIDED_ON_DEVICE);
}

bool find_index_form(Analysis *analysis, const Access *access, IndexForm *form) {
  int64_t width = 0;
  if (!checks_only_object(access) || !constant_value(access->shape.width, &width) || width <= 0 ||
      width > INT32_MAX)
    return false;
  RootKind kind = root_kind(analysis->roots, access->object.root);
  if (kind != ROOT_ARGUMENT && kind != ROOT_VARIABLE) return false;
  GepTerm variable = {0};
  unsigned variables = 0;
  int64_t offset = 0;
  Value pointer = access->marker;
  for (; derived_from(pointer); pointer = derived_from(pointer)) {
    GepTerm *terms =
        opcode_of(pointer) == LLVMGetElementPtr ? gep_terms(analysis->unit->layout, pointer) : NULL;
    FOR_EACH(term, terms) {
      if (term->index) variable = *term;
      variables += term->index ? 1 : 2 * __builtin_add_overflow(offset, term->constant, &offset);
    }
    arrfree(terms);
  }
  *form = (IndexForm){.window = {.width = width, .stride = 1, .index = INDEX_64}};
  bool is_narrow = variables == 1 && pointer == access->object.root && variable.stride > 0 &&
                   variable.stride <= INT32_MAX && offset == (int32_t)offset;
  Value index = is_narrow && (LLVMIsASExtInst(variable.index) || LLVMIsAZExtInst(variable.index))
                    ? operand(variable.index, 0)
                    : NULL;
  if (index && bits_of(index) <= 32) {
    form->window =
        (PlanWindow){.offset = (int32_t)offset,
                     .width = width,
                     .stride = variable.stride,
                     .index = LLVMIsASExtInst(variable.index) ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32};
    form->index = index;
  }
  return true;
}
