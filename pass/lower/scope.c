#include "scope.h"

#include "bounds.h"
#include "common/channel.h"
#include "normalize/accesses.h"
#include "normalize/pointers.h"

static bool lets_escape(Value instruction, unsigned index) {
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
           (!callee || (!LLVMIsDeclaration(callee) && !is_libdevice(callee)));
  }
  default: return false;
  }
}

static bool can_be_listed(const Emitter *emitter, Value root) {
  uint64_t size = 0;
  if (is_cluster_mapping(root)) return false;
  if (is_dynamic_shared(root)) return true;
  if (LLVMIsAAllocaInst(root) && block_of(root) != LLVMGetEntryBasicBlock(emitter->function)) return false;
  return variable_size(emitter->unit, root, &size) &&
         !(LLVMIsAArgument(root) && is_kernel(emitter->function));
}

static void add_roots(Emitter *emitter, Value pointer, Memo *listed) {
  Value *roots = roots_of(pointer, false);
  FOR_EACH(root, roots)
    if (can_be_listed(emitter, *root) && memo_add(listed, KEY(*root))) arrput(emitter->escaped, *root);
  arrfree(roots);
}

void find_escaped_variables(Emitter *emitter, const Access *accesses) {
  Memo listed = NULL;
  FOR_INSTRUCTIONS(instruction, emitter->function)
    for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
      Value value = operand(instruction, i);
      if (LLVMIsAConstantExpr(value) && opcode_of(value) == LLVMPtrToInt)
        add_roots(emitter, operand(value, 0), &listed);
      else if (lets_escape(instruction, i) && is_pointer(value))
        add_roots(emitter, value, &listed);
    }
  FOR_EACH(access, accesses) {
    Value *roots = access->may_be_out_of_scope ? roots_of(access->marker, false) : NULL;
    FOR_EACH(root, roots)
      if (may_be_out_of_scope(*root, access->marker) && can_be_listed(emitter, *root)) {
        memo_add(&emitter->out_of_scope, KEY(*root));
        add_roots(emitter, *root, &listed);
      }
    arrfree(roots);
  }
  hmfree(listed);
}

static Value caller_scope(const Emitter *emitter) {
  return emitter->caller_scope ? emitter->caller_scope : LLVMConstNull(emitter->unit->pointer);
}

Value scope_of(Emitter *emitter) {
  if (!emitter->escaped) return caller_scope(emitter);
  if (!emitter->scope) {
    size_t size = sizeof(Scope) + arrlenu(emitter->escaped) * sizeof(Object);
    emitter->scope =
        build_variable(emitter->unit, emitter->function, LLVMArrayType2(emitter->unit->i8, size));
    LLVMSetAlignment(emitter->scope, _Alignof(Scope));
  }
  return emitter->scope;
}

static void set_field(Emitter *emitter, size_t offset, Value value) {
  store(emitter->unit, value, build_byte_offset(emitter->unit, emitter->scope, offset));
}

// The markers go, or a later variable could take over the address.
static void follow_lifetime(Emitter *emitter, Value variable, size_t kind_offset) {
  Value *users = users_of(variable);
  FOR_EACH(user, users) {
    if (!is_lifetime_marker(*user)) continue;
    build_before(emitter->unit, *user);
    bool has_ended = starts_with(callee_name(*user), "llvm.lifetime.end");
    set_field(emitter, kind_offset,
              LLVMConstInt(emitter->unit->i8, has_ended ? OBJECT_OUT_OF_SCOPE : OBJECT_VARIABLE, false));
    LLVMInstructionEraseFromParent(*user);
  }
  arrfree(users);
}

void finish_scope(Emitter *emitter) {
  Unit *unit = emitter->unit;
  if (!emitter->scope) return;
  size_t at = offsetof(Scope, objects);
  FOR_EACH(variable, emitter->escaped) {
    if (LLVMIsAAllocaInst(*variable)) {
      if (*variable != first_instruction(emitter->function))
        shim_move_before(*variable, first_instruction(emitter->function));
      follow_lifetime(emitter, *variable, at + offsetof(Object, kind));
    }
    build_at_entry(unit, emitter->function);
    set_field(emitter, at + offsetof(Object, base), build_address(unit, *variable));
    set_field(emitter, at + offsetof(Object, size), build_variable_size(unit, *variable));
    // One word holds the kind and the space, and clears the fence.
    set_field(emitter, at + offsetof(Object, kind),
              word(unit, variable_kind(*variable) | variable_space(*variable) << 8));
    at += sizeof(Object);
  }
  set_field(emitter, offsetof(Scope, caller), caller_scope(emitter));
  set_field(emitter, offsetof(Scope, count), word(unit, arrlenu(emitter->escaped)));
}
