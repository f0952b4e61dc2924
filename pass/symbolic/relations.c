#include "relations.h"

#include "recurrences.h"
#include "translation.h"

#include <assert.h>

enum { RELATION_LIMIT = 32 };

static void add_relation(Conjunction *facts, RelationKind kind, Poly value) {
  arrput(facts->relations, ((Relation){kind, value}));
}

static void read_signed_order(Analysis *analysis, Value less, Value greater, int gap, Conjunction *facts) {
  Poly distance = difference(analysis, signed_poly_of(analysis, greater), signed_poly_of(analysis, less));
  add_relation(facts, RELATION_NOT_NEGATIVE, sum(analysis, distance, number(analysis, -gap)));
}

// An unsigned comparison also rejects a negative value, unless it is so far below zero that it wraps to
// less than the limit. That is how `(unsigned)(i - 1) < n` tests both ends.
static void read_unsigned_order(Analysis *analysis, Value less, Value greater, int gap, Conjunction *facts) {
  unsigned bits = bits_of(less);
  Poly limit = unsigned_poly_of(analysis, greater);
  Poly value = poly_of(analysis, less);
  if (poly_is_uniform(value) || bits <= 16) {
    value = unsigned_poly_of(analysis, less);
  } else {
    Poly distance = difference(analysis, value, limit);
    bool is_natural = poly_limits(value).lo >= 0;
    int64_t top = unsigned_limits(bits).hi;
    value = sum(analysis, value, wrap(analysis, value, (Range){-top, top}));
    if (!is_natural) {
      value = sum(analysis, value, wrap(analysis, distance, (Range){-top, INT64_MAX}));
      add_relation(facts, RELATION_NOT_NEGATIVE, value);
    }
  }
  add_relation(facts, RELATION_NOT_NEGATIVE,
               sum(analysis, difference(analysis, limit, value), number(analysis, -gap)));
}

// Finds the one edge along which a phi can be, or with `equal` false can differ from, `expected`.
static bool read_phi(Analysis *analysis, Value phi, Value expected, bool equal, Conjunction *facts) {
  if (!LLVMIsAPHINode(phi) || !LLVMIsAConstantInt(expected) || loop_headed_by(analysis, block_of(phi)))
    return false;
  int only = -1;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    Value incoming = LLVMGetIncomingValue(phi, i);
    if (LLVMIsAConstantInt(incoming) && (incoming == expected) != equal) continue;
    if (only >= 0) return false;
    only = (int)i;
  }
  // In a cycle that is no loop, what held on the edge may be about values that have changed since.
  if (only < 0 || shim_dominates(analysis->flow, block_of(phi), LLVMGetIncomingBlock(phi, only)))
    return false;
  arrput(facts->edges, ((struct Edge){LLVMGetIncomingBlock(phi, only), block_of(phi)}));
  if (bits_of(phi) == 1)
    read_condition(analysis, LLVMGetIncomingValue(phi, only), LLVMIsNull(expected) != equal, facts);
  return true;
}

static void read_equality(Analysis *analysis, Value a, Value b, bool equal, Conjunction *facts) {
  if (read_phi(analysis, a, b, equal, facts)) return;
  if (LLVMIsAZExtInst(a) && bits_of(operand(a, 0)) == 1 && LLVMIsAConstantInt(b) && LLVMIsNull(b))
    read_condition(analysis, operand(a, 0), !equal, facts);
  else if (equal)
    add_relation(facts, RELATION_ZERO,
                 difference(analysis, signed_poly_of(analysis, a), signed_poly_of(analysis, b)));
  else // Values that differ modulo 2^bits differ, however they wrapped.
    add_relation(facts, RELATION_NOT_ZERO, difference(analysis, poly_of(analysis, a), poly_of(analysis, b)));
}

static void read_comparison(Analysis *analysis, Comparison test, bool holds, Conjunction *facts) {
  holds ^= test.is_negated;
  if (test.kind == COMPARES_EQUAL) read_equality(analysis, test.left, test.right, holds, facts);
  if (is_ordering(test))
    (test.kind == COMPARES_SIGNED ? read_signed_order : read_unsigned_order)(
        analysis, holds ? test.left : test.right, holds ? test.right : test.left, holds, facts);
}

static bool is_boolean(Value value, bool expected) {
  return LLVMIsAConstantInt(value) && (bool)LLVMConstIntGetZExtValue(value) == expected;
}

void read_condition(Analysis *analysis, Value condition, bool holds, Conjunction *facts) {
  if (!is_integer(condition) || is_boolean(condition, holds) || arrlen(facts->relations) > RELATION_LIMIT)
    return;
  LLVMOpcode opcode = opcode_of(condition);
  Value expected = LLVMConstInt(LLVMTypeOf(condition), holds, false);
  if (opcode == LLVMICmp) {
    read_comparison(analysis, decode_comparison(condition), holds, facts);
  } else if (opcode == LLVMXor && is_boolean(operand(condition, 1), true)) {
    read_condition(analysis, operand(condition, 0), !holds, facts);
  } else if (opcode == (holds ? LLVMAnd : LLVMOr)) {
    read_condition(analysis, operand(condition, 0), holds, facts);
    read_condition(analysis, operand(condition, 1), holds, facts);
  } else if (opcode == LLVMSelect &&
             (is_boolean(operand(condition, 1), !holds) || is_boolean(operand(condition, 2), !holds))) {
    bool took_first = is_boolean(operand(condition, 2), !holds);
    read_condition(analysis, operand(condition, 0), took_first, facts);
    read_condition(analysis, operand(condition, took_first ? 1 : 2), holds, facts);
  } else if (!read_phi(analysis, condition, expected, true, facts)) {
    add_relation(facts, RELATION_ZERO,
                 difference(analysis, unsigned_poly_of(analysis, condition), number(analysis, holds)));
  }
}

// All the edges are found at once, since each will be asked for.
int only_edge(Analysis *analysis, Value branch, BasicBlock to) {
  Memo *edges = &analysis->switch_edges;
  for (unsigned i = memo_has(edges, KEY(branch, to)) ? 0 : LLVMGetNumSuccessors(branch); i--;) {
    MemoKey key = KEY(branch, LLVMGetSuccessor(branch, i));
    memo_set_number(edges, key, memo_has(edges, key) ? UINTPTR_MAX : i);
  }
  assert(memo_has(edges, KEY(branch, to)));
  return (int)memo_number(edges, KEY(branch, to));
}

static void read_switch(Analysis *analysis, Value branch, BasicBlock to, Conjunction *facts) {
  int edge = only_edge(analysis, branch, to);
  if (edge < 0 || bits_of(operand(branch, 0)) > 64) return;
  if (edge) read_equality(analysis, operand(branch, 0), LLVMGetSwitchCaseValue(branch, edge), true, facts);
  for (unsigned i = 1; !edge && i < LLVMGetNumSuccessors(branch) && i < RELATION_LIMIT; ++i)
    read_equality(analysis, operand(branch, 0), LLVMGetSwitchCaseValue(branch, i), false, facts);
}

void read_edge(Analysis *analysis, BasicBlock from, BasicBlock to, Conjunction *facts) {
  Value branch = LLVMGetBasicBlockTerminator(from);
  if (LLVMIsASwitchInst(branch))
    read_switch(analysis, branch, to, facts);
  else if (LLVMIsABranchInst(branch) && LLVMIsConditional(branch) &&
           LLVMGetSuccessor(branch, 0) != LLVMGetSuccessor(branch, 1))
    read_condition(analysis, LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == to, facts);
}

void conjunction_free(Conjunction *facts) {
  arrfree(facts->relations);
  arrfree(facts->edges);
}
