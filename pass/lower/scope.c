#include "scope.h"

#include "bounds.h"
#include "common/channel.h"
#include "normalize/accesses.h"
#include "normalize/calls.h"
#include "normalize/pointers.h"

static bool lets_escape(const Unit *unit, Value instruction, unsigned index) {
  switch (opcode_of(instruction)) {
  case LLVMStore: return index == 0;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg: return index > 0;
  case LLVMPtrToInt:
  case LLVMInsertValue:
  case LLVMInsertElement: return true;
  case LLVMCall: {
    Value callee = callee_of(instruction);
    return index < LLVMGetNumArgOperands(instruction) &&
           (!callee || (!LLVMIsDeclaration(callee) && !is_libdevice(callee)) ||
            passes_variable_to_other_file(unit, instruction));
  }
  default: return false;
  }
}

static bool can_be_listed(const Form *form, Value root) {
  uint64_t size = 0;
  if (is_cluster_mapping(root)) return false;
  if (is_dynamic_shared(root)) return true;
  if (LLVMIsAAllocaInst(root) && block_of(root) != LLVMGetEntryBasicBlock(form->function)) return false;
  return variable_size(form->unit, root, &size) && !(LLVMIsAArgument(root) && is_kernel(form->function));
}

static void add_roots(Form *form, Value pointer, Memo *listed) {
  FOR_EACH(root, all_roots(form->roots, pointer))
    if (can_be_listed(form, *root) && memo_add(listed, KEY(*root))) arrput(form->escaped, *root);
}

void find_escaped_variables(Form *form) {
  Memo listed = NULL;
  FOR_INSTRUCTIONS(instruction, form->function)
    for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
      Value value = operand(instruction, i);
      if (LLVMIsAConstantExpr(value) && opcode_of(value) == LLVMPtrToInt)
        add_roots(form, operand(value, 0), &listed);
      else if (is_pointer(value) && lets_escape(form->unit, instruction, i))
        add_roots(form, value, &listed);
    }
  hmfree(listed);
}

static Value caller_scope(const Form *form) {
  return form->kind == FORM_CALLEE ? LLVMGetLastParam(form->function) : LLVMConstNull(form->unit->pointer);
}

Value scope_of(Form *form) {
  if (!form->escaped) return caller_scope(form);
  if (!form->scope) {
    size_t size = sizeof(Scope) + arrlenu(form->escaped) * sizeof(Object);
    form->scope = build_variable(form->function, LLVMArrayType2(form->unit->i8, size));
    LLVMSetAlignment(form->scope, _Alignof(Scope));
  }
  return form->scope;
}

static void set_field(Form *form, size_t offset, Value value) {
  store(form->unit, value, build_byte_offset(form->unit, form->scope, offset));
}

// The markers go, or a later variable could take over the address.
static void follow_lifetime(Form *form, Value variable, size_t kind_offset) {
  Value *users = users_of(variable);
  FOR_EACH(user, users) {
    if (!is_lifetime_marker(*user)) continue;
    build_before(form->unit, *user);
    set_field(
        form, kind_offset,
        LLVMConstInt(form->unit->i8, ends_lifetime(*user) ? OBJECT_OUT_OF_SCOPE : OBJECT_VARIABLE, false));
    LLVMInstructionEraseFromParent(*user);
  }
  arrfree(users);
}

void finish_scope(Form *form) {
  Unit *unit = form->unit;
  if (!form->scope) return;
  size_t at = offsetof(Scope, objects);
  FOR_EACH(variable, form->escaped) {
    if (LLVMIsAAllocaInst(*variable)) {
      if (*variable != first_instruction(form->function))
        shim_move_before(*variable, first_instruction(form->function));
      follow_lifetime(form, *variable, at + offsetof(Object, kind));
    }
    build_at_entry(unit, form->function);
    set_field(form, at + offsetof(Object, base), build_address(unit, *variable));
    set_field(form, at + offsetof(Object, size), build_variable_size(unit, *variable));
    // One word holds the kind and the space, and clears the fence.
    set_field(form, at + offsetof(Object, kind),
              word(unit, variable_kind(*variable) | variable_space(*variable) << 8));
    at += sizeof(Object);
  }
  set_field(form, offsetof(Scope, caller), caller_scope(form));
  set_field(form, offsetof(Scope, count), word(unit, arrlenu(form->escaped)));
}
