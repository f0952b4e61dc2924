#include "subscripts.h"

#include "normalize/pointers.h"

enum { STEP_LIMIT = 32 };

static bool checks_only_object(const Access *access) {
  FOR_CHECKS(check, access)
  if ((check->stage == DECIDED_ON_DEVICE) != (check == &access->object)) return false;
  return access->object.root && address_space(access->marker) != ADDRESS_SPACE_SHARED;
}

// Whether the access is `offset` and one scaled index away from its root.
static bool find_index(const Unit *unit, const Access *access, GepTerm *index, int64_t *offset) {
  unsigned indices = 0;
  Value pointer = access->marker;
  for (int steps = 0; steps < STEP_LIMIT && derived_from(pointer); ++steps, pointer = derived_from(pointer)) {
    GepTerm *terms = opcode_of(pointer) == LLVMGetElementPtr ? gep_terms(unit->layout, pointer) : NULL;
    FOR_EACH(term, terms) {
      if (term->index) *index = *term;
      indices += term->index ? 1 : 2 * __builtin_add_overflow(*offset, term->constant, offset);
    }
    arrfree(terms);
  }
  return indices == 1 && pointer == access->object.root;
}

static Subscript subscript_of(Roots *roots, const Access *access) {
  int64_t width = 0;
  if (!checks_only_object(access) || !constant_value(access->shape.width, &width) || width <= 0 ||
      width > INT32_MAX)
    return (Subscript){0};
  RootKind kind = root_kind(roots, access->object.root);
  if (kind != ROOT_ARGUMENT && kind != ROOT_VARIABLE) return (Subscript){0};
  GepTerm term = {0};
  int64_t offset = 0;
  bool is_narrow = find_index(roots->unit, access, &term, &offset) && term.stride > 0 &&
                   term.stride <= INT32_MAX && offset == (int32_t)offset &&
                   (LLVMIsASExtInst(term.index) || LLVMIsAZExtInst(term.index)) &&
                   LLVMGetIntTypeWidth(LLVMTypeOf(operand(term.index, 0))) <= 32;
  if (!is_narrow) return (Subscript){.shape = {.width = width, .stride = 1, .index = INDEX_64}};
  return (Subscript){{.offset = (int32_t)offset,
                      .width = width,
                      .stride = term.stride,
                      .index = LLVMIsASExtInst(term.index) ? INDEX_SIGNED_32 : INDEX_UNSIGNED_32},
                     operand(term.index, 0)};
}

void find_subscripts(Roots *roots, Access *accesses) {
  FOR_EACH(access, accesses) access->subscript = subscript_of(roots, access);
}
