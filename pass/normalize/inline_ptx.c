#include "inline_ptx.h"

#include "common/site.h"
#include "ir/build.h"
#include "markers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

// `[$N + offset]`
typedef struct {
  unsigned argument;
  int64_t offset;
} MemoryOperand;

// LLVM numbers the outputs first, and they are not arguments of the call.
static bool parse_argument(Value call, const char **text, unsigned *argument) {
  const char *at = *text + strspn(*text, BLANKS);
  if (*at++ != '$') return false;
  char *end = NULL;
  unsigned number = strtoul(at + (*at == '{'), &end, 10);
  *text = end + (*at == '{');
  Type result = LLVMTypeOf(call);
  unsigned outputs = LLVMGetTypeKind(result) == LLVMStructTypeKind
                         ? LLVMCountStructElementTypes(result)
                         : LLVMGetTypeKind(result) != LLVMVoidTypeKind;
  *argument = number - outputs;
  return *argument < LLVMGetNumArgOperands(call);
}

static bool parse_memory_operand(Value call, const char **text, MemoryOperand *memory) {
  const char *at = strchr(*text, '[');
  if (!at) return false;
  ++at;
  if (!parse_argument(call, &at, &memory->argument)) return false;
  at += strspn(at, BLANKS "+");
  char *end = NULL;
  unsigned immediate = 0;
  if (*at == '$') {
    if (!parse_argument(call, &at, &immediate) || !constant_value(operand(call, immediate), &memory->offset))
      return false;
  } else {
    memory->offset = strtoll(at, &end, 0);
    at = end;
  }
  at += strspn(at, BLANKS);
  *text = at + 1;
  return *at == ']';
}

// `, 16` or `, $N`; null if there is neither.
static Value parse_size(Unit *unit, Value call, const char **text) {
  *text += strspn(*text, BLANKS ",");
  char *end = NULL;
  unsigned argument = 0;
  if (!isdigit((unsigned char)**text))
    return parse_argument(call, text, &argument) && is_integer(operand(call, argument))
               ? operand(call, argument)
               : NULL;
  Value size = word(unit, strtoull(*text, &end, 0));
  *text = end;
  return size;
}

static void mark_memory_operand(Unit *unit, Value call, MemoryOperand memory, unsigned space,
                                AccessShape shape) {
  Value address = operand(call, memory.argument);
  build_before(unit, call);
  Value pointer = address;
  // A shared address is not the generic address of the same byte.
  if (!is_pointer(address) ||
      (address_space(address) == ADDRESS_SPACE_SHARED) != (space == ADDRESS_SPACE_SHARED)) {
    Value number = is_pointer(address) ? LLVMBuildPtrToInt(unit->builder, address, unit->i64, "") : address;
    pointer = LLVMBuildIntToPtr(unit->builder, number, LLVMPointerTypeInContext(unit->context, space), "");
  }
  Value marker = build_access_marker(unit, build_byte_offset(unit, pointer, memory.offset), shape);
  Value number = LLVMBuildPtrToInt(unit->builder, build_byte_offset(unit, marker, -memory.offset),
                                   is_pointer(address) ? unit->i64 : LLVMTypeOf(address), "");
  LLVMSetOperand(call, memory.argument,
                 is_pointer(address) ? LLVMBuildIntToPtr(unit->builder, number, LLVMTypeOf(address), "")
                                     : number);
}

static bool mark_async_copy(Unit *unit, Value call, const char *operands) {
  MemoryOperand target;
  MemoryOperand source;
  if (!parse_memory_operand(call, &operands, &target) || !parse_memory_operand(call, &operands, &source))
    return false;
  int64_t width = 0;
  Value size = parse_size(unit, call, &operands);
  if (!size || !constant_value(size, &width)) return false;
  // A fourth operand is the number of bytes to read, or else a predicate that can turn the read off.
  bool has_fourth = strchr(operands, ',');
  Value source_size = has_fourth ? parse_size(unit, call, &operands) : size;
  if (source_size && LLVMGetIntTypeWidth(LLVMTypeOf(source_size)) == 64 && !LLVMIsConstant(source_size))
    source_size = NULL;
  if (source_size && !LLVMIsNull(source_size))
    mark_memory_operand(unit, call, source, 0, (AccessShape){source_size, width, 0});
  mark_memory_operand(unit, call, target, ADDRESS_SPACE_SHARED, (AccessShape){size, width, SITE_WRITES});
  return source_size;
}

// The bytes that qualifiers such as `.v4.f32` and `.f16x2` stand for.
static uint32_t width_of(const char *opcode) {
  uint32_t lanes = 1;
  uint32_t bits = 0;
  for (const char *dot = strchr(opcode, '.'); dot; dot = strchr(dot + 1, '.')) {
    const char *digits = dot + 1 + strspn(dot + 1, "bfsuv");
    if (digits == dot + 1 || !isdigit((unsigned char)*digits)) continue;
    char *end = NULL;
    uint32_t number = strtoul(digits, &end, 10);
    if (dot[1] == 'v')
      lanes = number;
    else
      bits = *end == 'x' ? 2 * number : number;
  }
  return lanes * bits / 8;
}

static const char *mark_statement(Unit *unit, Value call, char *statement) {
  char *opcode = statement + strspn(statement, BLANKS "{}");
  if (!strchr(opcode, '[') || *opcode == '.' || starts_with(opcode, "prefetch")) return NULL;
  if (starts_with(opcode, "tex") || starts_with(opcode, "tld") || starts_with(opcode, "su"))
    return NULL; // The hardware clamps these.
  if (*opcode == '@' || strstr(assembly_of(call), "bra"))
    return "the inline PTX decides by itself whether to access memory";
  char *operands = opcode + strcspn(opcode, BLANKS "[");
  if (*operands == '[') return "the inline PTX has an address that gpubounds cannot read";
  *operands++ = '\0';

  bool is_atomic = starts_with(opcode, "atom.") || starts_with(opcode, "red.");
  bool writes = is_atomic || starts_with(opcode, "st.");
  bool is_copy = starts_with(opcode, "cp.async.c");
  if ((!writes && !is_copy && !starts_with(opcode, "ld.") && !starts_with(opcode, "ldu.")) ||
      strstr(opcode, "mbarrier"))
    return "other threads wait for this instruction, so it cannot be dropped";
  if (strstr(opcode, ".local") || strstr(opcode, ".const") || strstr(opcode, ".param") ||
      strstr(opcode, "::cluster"))
    return "the inline PTX has an address in a space of its own";
  if (is_copy)
    return mark_async_copy(unit, call, operands) ? NULL
                                                 : "the inline PTX has an address that gpubounds cannot read";

  MemoryOperand memory;
  uint32_t width = width_of(opcode);
  const char *text = operands;
  if (!width || !parse_memory_operand(call, &text, &memory))
    return "the inline PTX has an address that gpubounds cannot read";
  mark_memory_operand(
      unit, call, memory, strstr(opcode, ".shared") ? ADDRESS_SPACE_SHARED : 0,
      (AccessShape){word(unit, width), width, (writes ? SITE_WRITES : 0) | (is_atomic ? SITE_ATOMIC : 0)});
  return NULL;
}

const char *mark_inline_ptx(Unit *unit, Value call) {
  char *text = strdup(assembly_of(call));
  // LLVM spells the braces of the source as $( and $).
  for (char *at = text; (at = strchr(at, '$')); ++at)
    if (at[1] == '(' || at[1] == ')') at[0] = at[1] = ' ';
  const char *first_reason = NULL;
  char *rest = NULL;
  for (char *statement = strtok_r(text, ";", &rest); statement; statement = strtok_r(NULL, ";", &rest)) {
    const char *reason = mark_statement(unit, call, statement);
    if (!first_reason) first_reason = reason;
  }
  free(text);
  return first_reason;
}
