#include "execution.h"

#include "ir/build.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NESTING_LIMIT = 32 };

int operand_number(PtxText text) {
  if (text.end - text.start < 2 || *text.start != '$') return -1;
  const char *digits = text.start + 1 + (text.start[1] == '{');
  return isdigit((unsigned char)*digits) && strspn(digits, "0123456789") < 6 ? (int)strtol(digits, NULL, 10)
                                                                             : -1;
}

static Value as_integer(Unit *unit, Value value) {
  if (is_pointer(value)) return LLVMBuildPtrToInt(unit->builder, value, unit->i64, "");
  return is_integer(value) ? value : NULL;
}

// An output that is also read has an input whose constraint is its number.
Execution execution_create(Unit *unit, Value call, const PtxProgram *program) {
  Execution execution = {
      .unit = unit, .program = program, .reach = LLVMConstAllOnes(unit->i1), .is_exact = true};
  FOR_EACH(statement, program->statements) arrput(execution.arrivals, LLVMConstNull(unit->i1));
  const char *constraint = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &(size_t){0});
  for (unsigned argument = 0; *constraint && *constraint != '~'; constraint += strspn(constraint, ",")) {
    bool is_output = *constraint == '=' && constraint[1] != '*';
    Value value = is_output ? NULL : as_integer(unit, operand(call, argument++));
    execution.output_count += is_output;
    if (isdigit((unsigned char)*constraint)) execution.operands[strtol(constraint, NULL, 10)] = value;
    arrput(execution.operands, value);
    constraint += strcspn(constraint, ",");
  }
  return execution;
}

void execution_destroy(Execution *execution) {
  arrfree(execution->operands);
  arrfree(execution->registers);
  arrfree(execution->arrivals);
}

// A register may have been declared by an earlier call.
static Value *place_of(Execution *execution, PtxText name) {
  int number = operand_number(name);
  if (number >= 0 && number < arrlen(execution->operands)) return &execution->operands[number];
  for (ptrdiff_t i = arrlen(execution->registers); i--;)
    if (ptx_equal(execution->registers[i].name, name)) return &execution->registers[i].value;
  arrput(execution->registers, ((PtxRegister){name, NULL, execution->depth}));
  return &arrlast(execution->registers).value;
}

static Value convert(Unit *unit, Value value, Type type, bool is_signed) {
  return value ? LLVMBuildIntCast2(unit->builder, value, type, is_signed, "") : NULL;
}

// A constant takes the other side's type.
static Value combine(Unit *unit, LLVMOpcode opcode, Value a, Value b) {
  if (!a || !b) return NULL;
  Type type = LLVMTypeOf(LLVMIsAConstantInt(a) ? b : a);
  return LLVMBuildBinOp(unit->builder, opcode, convert(unit, a, type, true), convert(unit, b, type, true),
                        "");
}

static Value negate(Unit *unit, Value condition) {
  return condition ? LLVMBuildNot(unit->builder, condition, "") : NULL;
}

static Value conjoin(Unit *unit, Value a, Value b) {
  if (a == LLVMConstNull(unit->i1) || b == LLVMConstAllOnes(unit->i1)) return a;
  return b == LLVMConstNull(unit->i1) || a == LLVMConstAllOnes(unit->i1) ? b : combine(unit, LLVMAnd, a, b);
}

static Value disjoin(Unit *unit, Value a, Value b) {
  if (a == LLVMConstNull(unit->i1)) return b;
  return b == LLVMConstNull(unit->i1) ? a : combine(unit, LLVMOr, a, b);
}

static bool accept(PtxText *rest, const char *mark) {
  PtxText after = *rest;
  if (!ptx_is(ptx_next_token(&after), mark)) return false;
  *rest = after;
  return true;
}

static Value read_name(Execution *execution, PtxText name) {
  Unit *unit = execution->unit;
  if (isdigit((unsigned char)*name.start)) {
    char *end = NULL;
    uint64_t number = strtoull(name.start, &end, 0);
    return end + (*end == 'U') == name.end ? word(unit, number) : NULL;
  }
  Value value = *place_of(execution, name);
  if (value && LLVMIsUndef(value)) return NULL;
  Value variable =
      value ? NULL : LLVMGetNamedGlobalWithLength(unit->module, name.start, name.end - name.start);
  return variable ? as_integer(unit, variable) : value;
}

static Value read_sum(Execution *execution, PtxText *rest, int depth);

static Value read_factor(Execution *execution, PtxText *rest, int depth) {
  Unit *unit = execution->unit;
  PtxText token = ptx_next_token(rest);
  if (ptx_is_empty(token) || depth == NESTING_LIMIT) return NULL;
  if (ptx_is(token, "-"))
    return combine(unit, LLVMSub, word(unit, 0), read_factor(execution, rest, depth + 1));
  if (ptx_is(token, "!")) {
    Value value = read_factor(execution, rest, depth + 1);
    return value && LLVMTypeOf(value) == unit->i1 ? negate(unit, value) : NULL;
  }
  if (!ptx_is(token, "(")) return read_name(execution, token);
  Value inner = read_sum(execution, rest, depth + 1);
  return accept(rest, ")") ? inner : NULL;
}

static Value read_product(Execution *execution, PtxText *rest, int depth) {
  Value product = read_factor(execution, rest, depth);
  while (accept(rest, "*"))
    product = combine(execution->unit, LLVMMul, product, read_factor(execution, rest, depth));
  return product;
}

static Value read_sum(Execution *execution, PtxText *rest, int depth) {
  Value sum = read_product(execution, rest, depth);
  for (bool adds = false; (adds = accept(rest, "+")) || accept(rest, "-");)
    sum = combine(execution->unit, adds ? LLVMAdd : LLVMSub, sum, read_product(execution, rest, depth));
  return sum;
}

Value evaluate(Execution *execution, PtxText expression) {
  Value value = read_sum(execution, &expression, 0);
  return ptx_is_empty(ptx_next_token(&expression)) ? value : NULL;
}

static Value guard_of(Execution *execution, const PtxStatement *statement) {
  Unit *unit = execution->unit;
  if (ptx_is_empty(statement->guard)) return LLVMConstAllOnes(unit->i1);
  Value guard = evaluate(execution, statement->guard);
  return guard && LLVMTypeOf(guard) == unit->i1 ? guard : NULL;
}

Value runs(Execution *execution, const PtxStatement *statement) {
  return conjoin(execution->unit, execution->reach, guard_of(execution, statement));
}

typedef struct {
  Type type; // Null unless it is an integer or a predicate.
  bool is_signed;
  PtxText rest; // The opcode without it.
} Suffix;

static Suffix suffix_of(Unit *unit, PtxText opcode) {
  const char *dot = memrchr(opcode.start, '.', opcode.end - opcode.start);
  if (!dot) return (Suffix){.rest = opcode};
  Suffix suffix = {.is_signed = dot[1] == 's', .rest = {opcode.start, dot}};
  char *end = NULL;
  unsigned long bits = dot[1] && strchr("bsu", dot[1]) ? strtoul(dot + 2, &end, 10) : 0;
  if (end == opcode.end && (bits == 16 || bits == 32 || bits == 64))
    suffix.type = LLVMIntTypeInContext(unit->context, bits);
  if (ptx_is((PtxText){dot + 1, opcode.end}, "pred")) suffix.type = unit->i1;
  return suffix;
}

static Value source(Execution *execution, const PtxStatement *statement, ptrdiff_t index, Type type) {
  return index < arrlen(statement->operands)
             ? convert(execution->unit, evaluate(execution, statement->operands[index]), type, true)
             : NULL;
}

static Value compare(Unit *unit, Suffix suffix, Value a, Value b) {
  static const struct {
    const char *name;
    LLVMIntPredicate if_unsigned, if_signed;
  } relations[] = {{"setp.eq", LLVMIntEQ, LLVMIntEQ},   {"setp.ne", LLVMIntNE, LLVMIntNE},
                   {"setp.lt", LLVMIntULT, LLVMIntSLT}, {"setp.le", LLVMIntULE, LLVMIntSLE},
                   {"setp.gt", LLVMIntUGT, LLVMIntSGT}, {"setp.ge", LLVMIntUGE, LLVMIntSGE},
                   {"setp.lo", LLVMIntULT, LLVMIntULT}, {"setp.ls", LLVMIntULE, LLVMIntULE},
                   {"setp.hi", LLVMIntUGT, LLVMIntUGT}, {"setp.hs", LLVMIntUGE, LLVMIntUGE}};
  for (size_t i = 0; i < sizeof relations / sizeof *relations; ++i) {
    if (!ptx_is(suffix.rest, relations[i].name)) continue;
    // The range analysis reads a condition better without its trip through an integer.
    if (relations[i].if_signed == LLVMIntNE && LLVMIsNull(b) && LLVMIsAZExtInst(a) &&
        LLVMTypeOf(operand(a, 0)) == unit->i1)
      return operand(a, 0);
    return LLVMBuildICmp(unit->builder, suffix.is_signed ? relations[i].if_signed : relations[i].if_unsigned,
                         a, b, "");
  }
  return NULL;
}

static Value convert_address(Unit *unit, PtxText opcode, Value address) {
  unsigned space = ptx_has(opcode, "shared")  ? ADDRESS_SPACE_SHARED
                   : ptx_has(opcode, "local") ? ADDRESS_SPACE_LOCAL
                   : ptx_has(opcode, "const") ? ADDRESS_SPACE_CONSTANT
                                              : 0;
  if (!space || ptx_has(opcode, "shared::cluster")) return ptx_has(opcode, "global") ? address : NULL;
  Type own = LLVMPointerTypeInContext(unit->context, space);
  Value pointer = LLVMBuildIntToPtr(unit->builder, address, ptx_has(opcode, "to") ? unit->pointer : own, "");
  pointer = LLVMBuildAddrSpaceCast(unit->builder, pointer, ptx_has(opcode, "to") ? own : unit->pointer, "");
  return LLVMBuildPtrToInt(unit->builder, pointer, LLVMTypeOf(address), "");
}

static Value compute_binary(Execution *execution, const PtxStatement *statement, Suffix suffix, Value a,
                            Value b) {
  static const struct {
    const char *name;
    LLVMOpcode opcode;
  } operations[] = {{"add", LLVMAdd}, {"sub", LLVMSub}, {"mul.lo", LLVMMul},
                    {"and", LLVMAnd}, {"or", LLVMOr},   {"xor", LLVMXor}};
  Unit *unit = execution->unit;
  for (size_t i = 0; i < sizeof operations / sizeof *operations; ++i)
    if (ptx_is(suffix.rest, operations[i].name)) return combine(unit, operations[i].opcode, a, b);
  if (ptx_is(suffix.rest, "shl") && LLVMIsAConstantInt(b) &&
      LLVMConstIntGetZExtValue(b) < LLVMGetIntTypeWidth(suffix.type))
    return combine(unit, LLVMShl, a, b);
  if (ptx_is(suffix.rest, "selp")) {
    Value condition = source(execution, statement, 3, unit->i1);
    return condition ? choose(unit, condition, a, b) : NULL;
  }
  bool adds = ptx_is(suffix.rest, "mad.lo") || ptx_is(suffix.rest, "mad.wide");
  if (!adds && !ptx_is(suffix.rest, "mul.wide")) return compare(unit, suffix, a, b);
  Type type = ptx_has(suffix.rest, "wide")
                  ? LLVMIntTypeInContext(unit->context, 2 * LLVMGetIntTypeWidth(suffix.type))
                  : suffix.type;
  Value product = combine(unit, LLVMMul, convert(unit, a, type, suffix.is_signed),
                          convert(unit, b, type, suffix.is_signed));
  return adds ? combine(unit, LLVMAdd, source(execution, statement, 3, type), product) : product;
}

static Value compute(Execution *execution, const PtxStatement *statement) {
  Unit *unit = execution->unit;
  Suffix suffix = suffix_of(unit, statement->opcode);
  if (!suffix.type || (arrlen(statement->operands) > 1 && *statement->operands[1].start == '[')) return NULL;
  Value a = source(execution, statement, 1, suffix.type);
  if (!a || ptx_is(suffix.rest, "mov")) return a;
  if (ptx_is(suffix.rest, "not")) return negate(unit, a);
  if (ptx_starts_with(suffix.rest, "cvta")) return convert_address(unit, suffix.rest, a);
  if (ptx_starts_with(suffix.rest, "mapa")) return execution->is_exact = false, a;
  Suffix target = suffix_of(unit, suffix.rest);
  if (target.type && ptx_is(target.rest, "cvt")) return convert(unit, a, target.type, suffix.is_signed);
  Value b = source(execution, statement, 2, suffix.type);
  return b ? compute_binary(execution, statement, suffix, a, b) : NULL;
}

// Any name in the first operand may be written, unless that is an address.
static void forget_results(Execution *execution, const PtxStatement *statement) {
  if (statement->kind != PTX_INSTRUCTION || !statement->operands || *statement->operands->start == '[')
    return;
  PtxText rest = *statement->operands;
  for (PtxText name; !ptx_is_empty(name = ptx_next_token(&rest));) *place_of(execution, name) = NULL;
}

static void assign(Execution *execution, const PtxStatement *statement) {
  Value condition = runs(execution, statement);
  PtxText rest = statement->operands ? *statement->operands : (PtxText){0};
  PtxText name = ptx_next_token(&rest);
  Value value = condition && !ptx_is_empty(name) && ptx_is_empty(rest) ? compute(execution, statement) : NULL;
  Value old = value ? *place_of(execution, name) : NULL;
  // Where a register's first assignment does not run, it may hold anything.
  if (value && condition != LLVMConstAllOnes(execution->unit->i1) && !(old && LLVMIsUndef(old)))
    value =
        old && LLVMTypeOf(old) == LLVMTypeOf(value) ? choose(execution->unit, condition, value, old) : NULL;
  forget_results(execution, statement);
  if (value) *place_of(execution, name) = value;
  execution->is_exact &= value != NULL;
}

// The label of this name in the nearest scope around the branch, or null.
static const PtxStatement *target_of(const PtxProgram *program, const PtxStatement *branch) {
  const PtxStatement *best = NULL;
  int best_depth = 0;
  for (int step = -1; step <= 1 && branch->operands; step += 2) {
    int depth = 0;
    int least = 0;
    for (ptrdiff_t i = branch - program->statements; i >= 0 && i < arrlen(program->statements); i += step) {
      const PtxStatement *at = &program->statements[i];
      depth += at->kind == PTX_OPEN_SCOPE ? step : at->kind == PTX_CLOSE_SCOPE ? -step : 0;
      least = depth < least ? depth : least;
      if (at->kind == PTX_LABEL && depth == least && ptx_equal(at->whole, *branch->operands) &&
          (!best || depth > best_depth))
        best = at, best_depth = depth;
    }
  }
  return best;
}

static bool is_branch(const PtxStatement *statement) {
  return statement->kind == PTX_INSTRUCTION && ptx_starts_with(statement->opcode, "bra");
}

static void enter_label(Execution *execution, const PtxStatement *label) {
  const PtxProgram *program = execution->program;
  execution->reach =
      disjoin(execution->unit, execution->reach, execution->arrivals[label - program->statements]);
  const PtxStatement *forgotten = label;
  for (const PtxStatement *later = label; later < program->statements + arrlen(program->statements); ++later)
    if (is_branch(later) && later->operands && ptx_equal(*later->operands, label->whole))
      while (forgotten < later) forget_results(execution, ++forgotten);
  // Only a branch from further on leads here.
  if (forgotten != label && execution->reach == LLVMConstNull(execution->unit->i1)) execution->reach = NULL;
}

// A thread that branches back comes by again, and in the end goes on, unless the branch is always taken.
static void take_branch(Execution *execution, const PtxStatement *branch) {
  Unit *unit = execution->unit;
  const PtxStatement *target = is_branch(branch) ? target_of(execution->program, branch) : NULL;
  Value *arrival =
      target && target > branch ? &execution->arrivals[target - execution->program->statements] : NULL;
  if (arrival) *arrival = disjoin(unit, *arrival, runs(execution, branch));
  if (arrival || !target || ptx_is_empty(branch->guard))
    execution->reach = conjoin(unit, execution->reach, negate(unit, guard_of(execution, branch)));
  execution->is_exact = false;
}

static bool leaves(const PtxStatement *statement) {
  static const char *const opcodes[] = {"bra", "brx", "exit", "ret", "trap"};
  for (size_t i = 0; i < sizeof opcodes / sizeof *opcodes; ++i)
    if (ptx_starts_with(statement->opcode, opcodes[i])) return true;
  return false;
}

void execute(Execution *execution, const PtxStatement *statement) {
  switch (statement->kind) {
  case PTX_OPEN_SCOPE: ++execution->depth; break;
  case PTX_CLOSE_SCOPE:
    while (arrlen(execution->registers) && arrlast(execution->registers).depth == execution->depth)
      (void)arrpop(execution->registers);
    execution->depth -= execution->depth > 0;
    break;
  case PTX_DIRECTIVE:
    FOR_EACH(name, statement->operands)
      arrput(execution->registers,
             ((PtxRegister){*name, LLVMGetUndef(execution->unit->i1), execution->depth}));
    break;
  case PTX_LABEL: enter_label(execution, statement); break;
  case PTX_INSTRUCTION: (leaves(statement) ? take_branch : assign)(execution, statement); break;
  }
}
