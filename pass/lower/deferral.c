#include "deferral.h"

#include "index_checks.h"

#include <string.h>

static bool is_same_throughout(Value value) { return LLVMIsConstant(value) || LLVMIsAArgument(value); }

void announce_fault(Emitter *emitter) {
  if (emitter->announces_faults) build_call(emitter->unit, NULL, "__gpubounds_announce_fault", NULL, 0);
}

static Value load_note(Unit *unit, const IndexCheck *check) {
  return load(unit, LLVMGetAllocatedType(check->note), check->note);
}

static Value put_aside(Emitter *emitter, Value value) {
  Value slot = build_variable(emitter->unit, emitter->function, LLVMTypeOf(value));
  store(emitter->unit, value, build_local(emitter->unit, slot));
  return slot;
}

static Value take_back(Unit *unit, Value slot) {
  Value value = load(unit, LLVMGetAllocatedType(slot), build_local(unit, slot));
  LLVMSetVolatile(value, true); // Keeps the slot out of the registers.
  return value;
}

void defer_fault(Emitter *emitter, const Test *test) {
  Unit *unit = emitter->unit;
  DeferredFault fault = {.index = test->index};
  if (fault.index.position) fault.index.note = put_aside(emitter, fault.index.position);
  for (int i = 0; i < JUDGE_ARGUMENTS && !fault.index.note; ++i) {
    fault.arguments[i] = test->arguments[i];
    if (!is_same_throughout(test->arguments[i])) fault.slots[i] = put_aside(emitter, test->arguments[i]);
  }
  if (!emitter->fault_mask) emitter->fault_mask = build_variable(unit, emitter->function, unit->i32);
  store(
      unit,
      either(unit, load(unit, unit->i32, emitter->fault_mask), int32(unit, 1U << arrlen(emitter->deferred))),
      emitter->fault_mask);
  announce_fault(emitter);
  arrput(emitter->deferred, fault);
}

Value build_has_deferred_fault(Emitter *emitter) {
  Unit *unit = emitter->unit;
  Value any = emitter->fault_mask ? is_nonzero(unit, load(unit, unit->i32, emitter->fault_mask))
                                  : LLVMConstNull(unit->i1);
  FOR_EACH(check, emitter->index_checks) any = either(unit, any, is_nonzero(unit, load_note(unit, check)));
  return any;
}

static void record_before(Emitter *emitter, Value end) {
  Unit *unit = emitter->unit;
  build_before(unit, end);
  Value mask = emitter->fault_mask ? load(unit, unit->i32, emitter->fault_mask) : NULL;
  Value position = LLVMGetBasicBlockTerminator(
      build_fork(unit, end, is_zero(unit, build_has_deferred_fault(emitter))).rare);
  FOR_EACH(check, emitter->index_checks) {
    build_before(unit, position);
    Value note = load_note(unit, check);
    build_fork(unit, position, is_zero(unit, note));
    Value arguments[JUDGE_ARGUMENTS];
    describe_index_fault(emitter, check, note, arguments);
    build_question(emitter, arguments, true);
  }
  FOR_EACH(fault, emitter->deferred) {
    build_before(unit, position);
    build_fork(unit, position,
               is_zero(unit, both(unit, mask, int32(unit, 1U << (fault - emitter->deferred)))));
    Value arguments[JUDGE_ARGUMENTS];
    for (int i = 0; i < JUDGE_ARGUMENTS; ++i)
      arguments[i] = fault->slots[i] ? take_back(unit, fault->slots[i]) : fault->arguments[i];
    if (fault->index.note)
      describe_index_fault(emitter, &fault->index, take_back(unit, fault->index.note), arguments);
    build_question(emitter, arguments, true);
  }
}

static bool ends_thread(Value instruction) {
  static const char *const callees[] = {"llvm.trap", "llvm.nvvm.exit", "__assertfail",
                                        "__gpubounds_abandon_thread", "__gpubounds_abandon_thread_unseen"};
  const char *assembly = assembly_of(instruction);
  for (size_t i = 0; i < sizeof callees / sizeof *callees; ++i)
    if (!strcmp(callee_name(instruction), callees[i])) return true;
  return LLVMIsAReturnInst(instruction) ||
         (assembly && (strstr(assembly, "trap") || strstr(assembly, "exit")));
}

void record_deferred_faults(Emitter *emitter) {
  if (!emitter->fault_mask && !emitter->index_checks) return;
  Value *ends = NULL;
  FOR_INSTRUCTIONS(instruction, emitter->function)
    if (ends_thread(instruction)) arrput(ends, instruction);
  FOR_EACH(end, ends) record_before(emitter, *end);
  arrfree(ends);
  build_at_entry(emitter->unit, emitter->function);
  if (emitter->fault_mask) store(emitter->unit, int32(emitter->unit, 0), emitter->fault_mask);
}
