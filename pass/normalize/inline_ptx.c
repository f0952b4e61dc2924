#include "inline_ptx.h"

#include "common/site.h"
#include "ir/build.h"
#include "markers.h"
#include "matrix_descriptors.h"
#include "pointers.h"
#include "ptx/execution.h"
#include "ptx/opcodes.h"
#include "ptx/rewriting.h"
#include "tensor_copies.h"

#include <string.h>

static const char UNREADABLE[] = "its address or size is computed inside the inline PTX";

typedef struct {
  Unit *unit;
  Memo *mapped;
  Execution execution;
  Rewrite rewrite;
  Value *loaded; // For each output, whether the access that gives it has passed, or null.
  const char *reason;
} Marking;

typedef struct {
  const PtxStatement *statement;
  Value runs, passed, barrier_passed;
  PtxText address, barrier;
  Value address_value, copied_bytes;
} Instruction;

Value build_names_row(Unit *unit, unsigned rows) {
  enum { WARP_SIZE = 32 };
  if (rows >= WARP_SIZE) return LLVMConstAllOnes(unit->i1);
  return below(unit, build_call(unit, unit->i32, "llvm.nvvm.read.ptx.sreg.laneid", NULL, 0),
               int32(unit, rows));
}

// A block's window starts at a multiple of 64 KiB, and its static variables take less than that.
Value build_safe_address(Unit *unit, Value address, Value has_passed, unsigned space) {
  static const char name[] = PRIVATE_PREFIX "dynamic_shared";
  Value dynamic = LLVMGetNamedGlobal(unit->module, name);
  if (!dynamic)
    dynamic =
        LLVMAddGlobalInAddressSpace(unit->module, LLVMArrayType2(unit->i8, 0), name, ADDRESS_SPACE_SHARED);
  Value start = LLVMBuildPtrToInt(unit->builder, space ? dynamic : build_generic(unit, dynamic),
                                  LLVMTypeOf(address), "");
  return choose(unit, has_passed, address,
                both(unit, start, LLVMConstInt(LLVMTypeOf(address), -0x10000, true)));
}

static Value in_own_block(Marking *marking, Value address, int depth) {
  if (memo_has(marking->mapped, KEY(address))) return memo_get(marking->mapped, KEY(address));
  if (!depth || !LLVMIsAInstruction(address) || opcode_of(address) != LLVMAdd) return address;
  Value a = in_own_block(marking, operand(address, 0), depth - 1);
  Value b = in_own_block(marking, operand(address, 1), depth - 1);
  return a == operand(address, 0) && b == operand(address, 1) ? address : plus(marking->unit, a, b);
}

// A shared address is not the generic address of the same byte.
static Value pointer_at(Marking *marking, Value address, unsigned space) {
  enum { DEPTH_LIMIT = 4 };
  Unit *unit = marking->unit;
  if (space == ADDRESS_SPACE_SHARED) address = in_own_block(marking, address, DEPTH_LIMIT);
  return LLVMBuildIntToPtr(unit->builder, address, LLVMPointerTypeInContext(unit->context, space), "");
}

// The operands after an instruction's last address but its mbarrier.
static PtxText after_addresses(const PtxStatement *statement, ptrdiff_t index) {
  ptrdiff_t count = arrlen(statement->operands);
  ptrdiff_t at = 0;
  while (at < count && *statement->operands[at].start == '[') ++at;
  count -= ptx_has(statement->opcode, "L2::cache_hint");
  return at + index < count ? statement->operands[at + index] : (PtxText){0};
}

static Value source_width(Marking *marking, const PtxStatement *statement, Value copied) {
  Unit *unit = marking->unit;
  if (ptx_is_empty(after_addresses(statement, 1))) return copied;
  Value given = evaluate(&marking->execution, after_addresses(statement, 1));
  return given && LLVMTypeOf(given) == unit->i1
             ? choose(unit, given, LLVMConstNull(LLVMTypeOf(copied)), copied)
             : given;
}

// The map is the operand in brackets that has coordinates.
static Value box_bytes_of(Marking *marking, const PtxStatement *copy) {
  Value map = NULL;
  FOR_EACH(operand, copy->operands) {
    PtxText *parts = *operand->start == '[' ? ptx_split(*operand) : NULL;
    if (arrlen(parts) > 1) map = evaluate(&marking->execution, *parts);
    arrfree(parts);
  }
  return map ? build_box_bytes(marking->unit, map) : NULL;
}

// Its width is null if that is unknown.
static AccessShape shape_of(Marking *marking, Instruction *instruction, Role role) {
  Unit *unit = marking->unit;
  PtxText opcode = instruction->statement->opcode;
  if (role == ROLE_TILE) {
    instruction->copied_bytes = box_bytes_of(marking, instruction->statement);
    return (AccessShape){.width = instruction->copied_bytes, .alignment = BULK_ALIGNMENT};
  }
  uint32_t width = role == ROLE_TYPED ? width_of(opcode) : role == ROLE_BARRIER ? BARRIER_BYTES : ROW_BYTES;
  if (role != ROLE_COPIED && role != ROLE_SOURCE)
    return (AccessShape){.width = is_power_of_two(width) ? word(unit, width) : NULL, .alignment = width};
  Value size = instruction->copied_bytes =
      evaluate(&marking->execution, after_addresses(instruction->statement, 0));
  if (ptx_has(opcode, "bulk"))
    return (AccessShape){.width = size,
                         .alignment = ptx_starts_with(opcode, "st") ? BARRIER_BYTES : BULK_ALIGNMENT};
  int64_t bytes = 0;
  if (!size || !constant_value(size, &bytes) || !is_power_of_two(bytes) || bytes > BULK_ALIGNMENT)
    return (AccessShape){0};
  return (AccessShape){.width =
                           role == ROLE_SOURCE ? source_width(marking, instruction->statement, size) : size,
                       .alignment = bytes};
}

static Value mark_address(Marking *marking, Instruction *instruction, PtxText text, Role role, uint32_t flags,
                          int space) {
  Unit *unit = marking->unit;
  Value address = evaluate(&marking->execution, text);
  AccessShape shape = shape_of(marking, instruction, role);
  if (!address || !shape.width || LLVMGetIntTypeWidth(LLVMTypeOf(address)) < 32) return NULL;
  instruction->address = text;
  instruction->address_value = address;
  shape.flags = flags;
  Value condition = role == ROLE_ROW ? build_names_row(unit, rows_of(instruction->statement->opcode))
                                     : LLVMConstAllOnes(unit->i1);
  shape.width = build_width_if(unit, condition, build_width_if(unit, instruction->runs, shape.width));
  return build_outcome(unit, build_access_marker(unit, pointer_at(marking, address, space), shape));
}

// `[descriptor, {coordinates}]`. A texture may have a sampler between them, and only an integer picks an
// element for certain.
static Value mark_descriptor(Marking *marking, const Instruction *instruction, PtxText *parts,
                             uint32_t flags) {
  PtxText opcode = instruction->statement->opcode;
  DescriptorKind kind = descriptor_kind_of(opcode);
  bool is_texture = kind == DESCRIPTOR_TEXTURE;
  Value descriptor = evaluate(&marking->execution, parts[0]);
  PtxText *texts = kind == DESCRIPTOR_TENSOR_MAP || (is_texture && ptx_has(opcode, "1d") &&
                                                     ptx_is((PtxText){opcode.end - 3, opcode.end}, "s32"))
                       ? ptx_split(arrlast(parts))
                       : NULL;
  Value *coordinates = NULL;
  bool is_known = descriptor;
  FOR_EACH(text, texts) {
    if (is_texture && coordinates) break;
    arrput(coordinates, evaluate(&marking->execution, *text));
    is_known &= arrlast(coordinates) != NULL;
  }
  Value passed = is_known ? build_descriptor_marker(marking->unit, descriptor, kind, coordinates,
                                                    instruction->runs, flags)
                          : NULL;
  arrfree(texts);
  arrfree(coordinates);
  // Others wait for a tensor load, and it does no harm.
  return passed && kind == DESCRIPTOR_TENSOR_MAP && !(flags & SITE_WRITES)
             ? LLVMConstAllOnes(marking->unit->i1)
             : passed;
}

static Value conjoin(Unit *unit, Value a, Value b) {
  return !a || LLVMIsConstant(a) ? b : LLVMIsConstant(b) ? a : both(unit, a, b);
}

static void mark_addresses(Marking *marking, Instruction *instruction, const Opcode *opcode) {
  unsigned position = 0;
  FOR_EACH(operand, instruction->statement->operands) {
    if (*operand->start != '[' || position == ROLES_PER_OPCODE) continue;
    Role role = opcode->addresses[position].role;
    uint32_t flags = opcode->addresses[position].flags;
    int space = space_of(instruction->statement->opcode, position++);
    if (role == ROLE_HINT || space < 0) return;
    PtxText *parts = ptx_split(*operand);
    Value passed = !parts || !role ? NULL
                   : role == ROLE_DESCRIPTOR || (role == ROLE_TILE && arrlen(parts) > 1)
                       ? mark_descriptor(marking, instruction, parts, flags)
                       : mark_address(marking, instruction, *parts, role, flags, space);
    arrfree(parts);
    if (!passed) marking->reason = UNREADABLE;
    if (passed) instruction->passed = conjoin(marking->unit, instruction->passed, passed);
    if (role == ROLE_BARRIER) instruction->barrier = *operand, instruction->barrier_passed = passed;
  }
}

#define TEXT(text) (int)((text).end - (text).start), (text).start

// Threads wait for the bytes of a bulk copy, so a dropped one still tells its mbarrier of them.
static void complete_anyway(Marking *marking, const Instruction *instruction, Value guard) {
  Unit *unit = marking->unit;
  const PtxStatement *statement = instruction->statement;
  if (!instruction->barrier_passed || !instruction->copied_bytes || ptx_has(statement->opcode, "multicast"))
    return;
  Value is_dropped = both(unit, both(unit, guard, instruction->barrier_passed),
                          LLVMBuildNot(unit->builder, instruction->passed, ""));
  unsigned number = add_input(&marking->rewrite, is_dropped);
  unsigned bytes = add_input(
      &marking->rewrite, LLVMBuildIntCast2(unit->builder, instruction->copied_bytes, unit->i32, false, ""));
  replace_text(&marking->rewrite, (PtxText){statement->whole.end, statement->whole.end},
               "; @$%u mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 %.*s, $%u", number,
               TEXT(instruction->barrier), bytes);
}

static void note_loaded(Marking *marking, const Instruction *instruction) {
  PtxText rest = *instruction->statement->operands;
  for (PtxText token; *rest.start != '[' && !ptx_is_empty(token = ptx_next_token(&rest));)
    if (operand_number(token) >= 0 && operand_number(token) < arrlen(marking->loaded))
      marking->loaded[operand_number(token)] = instruction->passed;
}

static void enforce(Marking *marking, const Instruction *instruction) {
  Unit *unit = marking->unit;
  const PtxStatement *statement = instruction->statement;
  if (ptx_has(statement->opcode, "aligned") || ptx_has(statement->opcode, "sync")) {
    Value address = build_safe_address(unit, instruction->address_value, instruction->passed,
                                       space_of(statement->opcode, 0));
    replace_text(&marking->rewrite, instruction->address, "$%u", add_input(&marking->rewrite, address));
    return;
  }
  Value guard = ptx_is_empty(statement->guard) ? LLVMConstAllOnes(unit->i1)
                                               : evaluate(&marking->execution, statement->guard);
  replace_text(&marking->rewrite, (PtxText){statement->whole.start, statement->opcode.start}, "@$%u ",
               add_input(&marking->rewrite, both(unit, instruction->passed, guard)));
  complete_anyway(marking, instruction, guard);
  note_loaded(marking, instruction);
}

static bool has_address(const PtxStatement *statement) {
  FOR_EACH(operand, statement->operands)
    if (*operand->start == '[') return true;
  return false;
}

// The whole warpgroup must execute it, so a faulty operand gets the descriptor of the first bytes.
static void mark_matrix_operand(Marking *marking, const PtxStatement *statement, unsigned index) {
  Unit *unit = marking->unit;
  PtxText text = statement->operands[index];
  if (*text.start == '{') return;
  MatrixOperand matrix = matrix_operand(statement, index);
  Value descriptor = evaluate(&marking->execution, text);
  Value transposes =
      ptx_is_empty(matrix.transposes) ? word(unit, 0) : evaluate(&marking->execution, matrix.transposes);
  Value condition = runs(&marking->execution, statement);
  Value marker = matrix.rows && descriptor && LLVMTypeOf(descriptor) == unit->i64 &&
                         LLVMIsAConstantInt(transposes) && condition
                     ? build_matrix_marker(
                           unit, descriptor,
                           (MatrixShape){matrix.rows, matrix.row_bytes, !LLVMIsNull(transposes)}, condition)
                     : NULL;
  if (!marker) {
    marking->reason = "its matrix descriptor is not made from one shared variable's address in this function";
    return;
  }
  Value safe = choose(unit, build_outcome(unit, marker), descriptor, word(unit, 0));
  replace_text(&marking->rewrite, text, "$%u", add_input(&marking->rewrite, safe));
}

static void mark_instruction(Marking *marking, const PtxStatement *statement) {
  if (ptx_starts_with(statement->opcode, "wgmma.mma_async"))
    for (unsigned index = 1; index <= 2 && index < arrlenu(statement->operands); ++index)
      mark_matrix_operand(marking, statement, index);
  if (!has_address(statement)) return;
  const Opcode *opcode = find_opcode(statement->opcode);
  Instruction instruction = {.statement = statement, .runs = runs(&marking->execution, statement)};
  if (!opcode)
    marking->reason = "gpubounds does not know this PTX instruction";
  else if (!instruction.runs && opcode->addresses->role != ROLE_HINT)
    marking->reason = "the inline PTX decides by itself whether to access memory";
  else if (instruction.runs && !LLVMIsNull(instruction.runs))
    mark_addresses(marking, &instruction, opcode);
  if (instruction.passed && !LLVMIsConstant(instruction.passed)) enforce(marking, &instruction);
}

// Clang only takes the parts out of a call with several outputs.
static Value *results_of(Value call, unsigned output, unsigned output_count) {
  Value *results = NULL;
  if (output_count == 1) arrput(results, call);
  FOR_USES(use, call)
    if (output_count > 1 && LLVMIsAExtractValueInst(LLVMGetUser(use)) &&
        *LLVMGetIndices(LLVMGetUser(use)) == output)
      arrput(results, LLVMGetUser(use));
  return results;
}

static void zero_unless(Unit *unit, Value result, Value has_passed) {
  build_after(unit, result);
  Value zero = build_hidden_zero(unit, LLVMTypeOf(result));
  Value choice = choose(unit, has_passed, result, zero);
  LLVMReplaceAllUsesWith(result, choice);
  LLVMSetOperand(choice, 1, result);
}

// An address that the PTX only converts keeps its root.
static void explain_result(Marking *marking, Value result, unsigned output, const char *text) {
  Value value = marking->execution.operands[output];
  if (marking->loaded[output]) zero_unless(marking->unit, result, marking->loaded[output]);
  if (!value || LLVMTypeOf(value) != LLVMTypeOf(result)) return;
  if (strstr(text, "mapa"))
    memo_set(marking->mapped, KEY(result), value);
  else if (marking->execution.is_exact && strstr(text, "cvta"))
    LLVMReplaceAllUsesWith(result, value);
}

const char *mark_inline_ptx(Unit *unit, Value *call, Memo *mapped) {
  const char *source = assembly_of(*call);
  if (!strchr(source, '[') && !strstr(source, "cvta") && !strstr(source, "mapa") && !strstr(source, "wgmma"))
    return NULL;
  PtxProgram program = ptx_parse(source);
  build_before(unit, *call);
  Marking marking = {.unit = unit, .mapped = mapped, .execution = execution_create(unit, *call, &program)};
  marking.rewrite = (Rewrite){
      .unit = unit, .call = *call, .program = &program, .operand_count = arrlen(marking.execution.operands)};
  while (arrlenu(marking.loaded) < marking.execution.output_count) arrput(marking.loaded, NULL);
  FOR_EACH(statement, program.statements) {
    if (statement->kind == PTX_INSTRUCTION) mark_instruction(&marking, statement);
    execute(&marking.execution, statement);
  }
  *call = finish_rewrite(&marking.rewrite);
  for (unsigned output = 0; output < arrlenu(marking.loaded); ++output) {
    Value *results = results_of(*call, output, arrlenu(marking.loaded));
    FOR_EACH(result, results) explain_result(&marking, *result, output, program.text);
    arrfree(results);
  }
  arrfree(marking.loaded);
  execution_destroy(&marking.execution);
  ptx_destroy(&program);
  return marking.reason;
}
