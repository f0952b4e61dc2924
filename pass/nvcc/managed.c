// Clang compiles a __managed__ variable as a __device__ one, whose shadow on the host holds nothing.
#include "lowering.h"

#include "ir/build.h"

#include <string.h>

typedef struct {
  Unit *unit;
  Value shadow;
  Value accessor; // Returns the variable's address.
} Managed;

static Value add_variable(Unit *unit, Type type) {
  Value variable = LLVMAddGlobal(unit->module, type, "");
  LLVMSetInitializer(variable, LLVMConstNull(type));
  LLVMSetLinkage(variable, LLVMInternalLinkage);
  return variable;
}

// Registers the variable as nvcc's code does. cudart sets the pointer when it loads the module.
static void define_accessor(const Managed *managed, Value registration) {
  Unit *unit = managed->unit;
  Value address = add_variable(unit, unit->pointer);
  Value module = add_variable(unit, unit->pointer);
  build_before(unit, registration);
  store(unit, operand(registration, 0), module);
  CALL(unit, LLVMVoidTypeInContext(unit->context), "__cudaRegisterManagedVar", operand(registration, 0),
       address, operand(registration, 2), operand(registration, 3), operand(registration, 4),
       operand(registration, 5), operand(registration, 6), operand(registration, 7));
  LLVMInstructionEraseFromParent(registration);

  LLVMLinkage linkage = LLVMGetLinkage(managed->shadow);
  bool is_private = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
  LLVMSetLinkage(managed->accessor, is_private ? LLVMInternalLinkage : LLVMWeakODRLinkage);
  LLVMPositionBuilderAtEnd(unit->builder,
                           LLVMAppendBasicBlockInContext(unit->context, managed->accessor, ""));
  LLVMSetCurrentDebugLocation2(unit->builder, NULL);
  Value is_loaded = is_nonzero(unit, load(unit, unit->pointer, address));
  Value result = load(unit, unit->pointer, address);
  LLVMBuildRet(unit->builder, result);
  build_fork(unit, result, is_loaded);
  CALL(unit, unit->i8, "__cudaInitModule", load(unit, unit->pointer, module));
}

// Computes `constant` with instructions, where it depends on the variable's address.
static Value rebuild(const Managed *managed, Value constant) {
  LLVMBuilderRef builder = managed->unit->builder;
  if (constant == managed->shadow)
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(managed->accessor), managed->accessor, NULL, 0, "");
  if (!LLVMIsAConstant(constant) || LLVMIsAGlobalValue(constant)) return constant;
  Value *parts = NULL;
  bool depends = false;
  for (int i = 0; i < LLVMGetNumOperands(constant); ++i) {
    arrput(parts, rebuild(managed, operand(constant, i)));
    depends |= parts[i] != operand(constant, i);
  }
  Value result = constant;
  LLVMOpcode opcode = opcode_of(constant);
  if (depends && opcode == LLVMGetElementPtr)
    result = LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), parts[0], parts + 1,
                           arrlen(parts) - 1, "");
  else if (depends && opcode)
    result = arrlen(parts) == 1 ? LLVMBuildCast(builder, opcode, parts[0], LLVMTypeOf(constant), "")
                                : LLVMBuildBinOp(builder, opcode, parts[0], parts[1], "");
  for (int i = 0; !opcode && i < arrlen(parts); ++i)
    if (parts[i] != operand(constant, i)) result = LLVMBuildInsertValue(builder, result, parts[i], i, "");
  arrfree(parts);
  return result;
}

static void rebuild_operands(const Managed *managed, Value instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
    // A phi needs the same value for all edges from one block, and the entry comes before them all.
    if (LLVMIsAPHINode(instruction))
      build_at_entry(managed->unit, function_of(instruction));
    else
      build_before(managed->unit, instruction);
    Value old = operand(instruction, i);
    Value rebuilt = rebuild(managed, old);
    for (int j = i; rebuilt != old && j < LLVMGetNumOperands(instruction); ++j)
      if (operand(instruction, j) == old) LLVMSetOperand(instruction, j, rebuilt);
  }
}

// Variables whose initial values hold the address, such as Clang's copy of a local `{&managed}`, are added
// to `holders`.
static void rewrite_uses(const Managed *managed, Value value, Value **holders) {
  Value *users = users_of(value);
  FOR_EACH(user, users)
    if (LLVMIsAInstruction(*user))
      rebuild_operands(managed, *user);
    else if (!LLVMIsAGlobalVariable(*user))
      rewrite_uses(managed, *user, holders);
    else if (!starts_with(name_of(*user), "llvm."))
      arrput(*holders, *user);
  arrfree(users);
}

// Stores the addresses within `constant`, which lies at `place`, unless the program has changed them.
static void fill_in(const Managed *managed, Value constant, Value place) {
  Unit *unit = managed->unit;
  if (LLVMIsAConstantArray(constant) || LLVMIsAConstantStruct(constant)) {
    for (int i = 0; i < LLVMGetNumOperands(constant); ++i)
      fill_in(managed, operand(constant, i),
              LLVMConstGEP2(LLVMTypeOf(constant), place, (Value[]){int32(unit, 0), int32(unit, i)}, 2));
    return;
  }
  Value address = rebuild(managed, constant);
  if (address != constant)
    LLVMBuildAtomicCmpXchg(unit->builder, place, constant, address, LLVMAtomicOrderingMonotonic,
                           LLVMAtomicOrderingMonotonic, false);
}

static void fill_in_before_uses(const Managed *managed, Value holder, Value value) {
  Value *users = users_of(value);
  FOR_EACH(user, users) {
    if (LLVMIsAConstantExpr(*user)) fill_in_before_uses(managed, holder, *user);
    if (!LLVMIsAInstruction(*user) || LLVMIsAAtomicCmpXchgInst(*user)) continue;
    build_at_entry(managed->unit, function_of(*user));
    fill_in(managed, LLVMGetInitializer(holder), holder);
  }
  arrfree(users);
}

void lower_managed_on_host(Unit *unit, Value variable) {
  Managed managed = {unit, variable,
                     LLVMAddFunction(unit->module, "", LLVMFunctionType(unit->pointer, NULL, 0, false))};
  set_name(managed.accessor, name_of(variable), ".gpubounds.address");
  Value *users = users_of(variable);
  FOR_EACH(user, users)
    if (!strcmp(callee_name(*user), "__cudaRegisterVar")) define_accessor(&managed, *user);
  arrfree(users);
  Value *holders = NULL;
  rewrite_uses(&managed, variable, &holders);
  FOR_EACH(holder, holders) {
    LLVMSetGlobalConstant(*holder, false);
    fill_in_before_uses(&managed, *holder, *holder);
  }
  arrfree(holders);
}
