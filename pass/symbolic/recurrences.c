#include "recurrences.h"

#include "inductive_ranges.h"
#include "normalize/pointers.h"
#include "normalize/roots.h"
#include "translation.h"

enum { CHAIN_LIMIT = 64 };

const Loop *loop_headed_by(const Analysis *analysis, BasicBlock block) {
  const Loop *loop = shim_loop_of(analysis->flow, block);
  return loop && shim_loop_header(loop) == block ? loop : NULL;
}

Poly counter_of(Analysis *analysis, const Loop *loop) {
  MemoKey key = KEY(SYMBOL_COUNTER, loop);
  if (!memo_has(&analysis->symbols, key))
    memo_set(&analysis->symbols, key,
             poly_new_symbol(&analysis->algebra,
                             (Symbol){.kind = SYMBOL_COUNTER, .loop = loop, .limits = RANGE_NATURAL}));
  return memo_get(&analysis->symbols, key);
}

// The one value that a header's phi gets from inside the loop, or from outside. Null if there are several.
static Value only_incoming(Value phi, const Loop *loop, bool from_inside) {
  Value found = NULL;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    if (shim_loop_contains(loop, LLVMGetIncomingBlock(phi, i)) != from_inside) continue;
    if (found && found != LLVMGetIncomingValue(phi, i)) return NULL;
    found = LLVMGetIncomingValue(phi, i);
  }
  return found;
}

// Whether `value` is `phi` plus something, and if so what. `budget` bounds the search.
static bool find_step(Analysis *analysis, Value value, Value phi, Poly *step, int *budget) {
  if (value == phi) return true;
  // `i += wide` goes through the wider type and back, which changes nothing modulo the phi's width.
  if (--*budget < 0 || bits_of(value) < bits_of(phi)) return false;
  Meaning meaning = decode(value);
  if (meaning.kind == MEANS_COPY) return find_step(analysis, meaning.a.value, phi, step, budget);
  if (meaning.kind == MEANS_GEP && find_step(analysis, operand(value, 0), phi, step, budget))
    *step = sum(analysis, *step, displacement_of(analysis, value));
  else if (is_operation(meaning, RANGE_SUBTRACT) && find_step(analysis, meaning.a.value, phi, step, budget))
    *step = difference(analysis, *step, poly_of(analysis, meaning.b.value));
  else if (is_operation(meaning, RANGE_ADD) && find_step(analysis, meaning.a.value, phi, step, budget))
    *step = sum(analysis, *step, poly_of(analysis, meaning.b.value));
  else if (is_operation(meaning, RANGE_ADD) && find_step(analysis, meaning.b.value, phi, step, budget))
    *step = sum(analysis, *step, poly_of(analysis, meaning.a.value));
  else
    return false;
  return true;
}

static Poly recurrence(Analysis *analysis, SymbolKind kind, Value phi, Value first, Poly step,
                       bool is_signed) {
  Range limits = signed_limits(bits_of(phi));
  return poly_new_symbol(&analysis->algebra,
                         (Symbol){.kind = kind,
                                  .loop = loop_headed_by(analysis, block_of(phi)),
                                  .limits = bits_of(phi) < 64 ? limits : RANGE_ALL,
                                  .operand_limits = {is_signed ? limits.lo : 0, limits.hi},
                                  .operands = {signed_poly_of(analysis, first), step}});
}

static Poly geometric_recurrence(Analysis *analysis, Value phi, Value first, Meaning next) {
  int64_t amount = 0;
  bool multiplies = is_operation(next, RANGE_MULTIPLY) && next.a.reading == READ_MODULAR;
  bool divides = is_operation(next, RANGE_FLOOR) || is_operation(next, RANGE_DIVIDE);
  bool is_swapped = multiplies && next.b.reading == READ_MODULAR && next.b.value == phi;
  if ((!multiplies && !divides) || (!is_swapped && next.a.value != phi) ||
      !constant_value(is_swapped ? next.a.value : next.b.value, &amount) || amount < 1 ||
      amount >= bits_of(phi) - 1)
    return opaque_poly(analysis, phi);
  return recurrence(analysis, multiplies ? SYMBOL_MUL_RECURRENCE : SYMBOL_DIV_RECURRENCE, phi, first,
                    number(analysis, next.b.reading == READ_POWER ? INT64_C(1) << amount : amount),
                    next.a.reading == READ_SIGNED);
}

static bool is_built_from(Value value, Value phi) {
  if (LLVMIsACastInst(value)) return is_built_from(operand(value, 0), phi);
  return value == phi ||
         (opcode_of(value) == LLVMAdd && (operand(value, 0) == phi || operand(value, 1) == phi));
}

static bool is_tested_in_header(Value phi) {
  Value branch = LLVMGetBasicBlockTerminator(block_of(phi));
  Value test = LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
  return LLVMIsAICmpInst(test) &&
         (is_built_from(operand(test, 0), phi) || is_built_from(operand(test, 1), phi));
}

static Poly orbit_poly(Analysis *analysis, Value value, Value first, Orbit orbit) {
  Poly factor = poly_new_symbol(
      &analysis->algebra,
      (Symbol){.kind = SYMBOL_OPAQUE, .value = value, .fills_limits = true, .limits = orbit.factors});
  return sum(analysis, poly_of(analysis, first), poly_times(&analysis->algebra, factor, orbit.step));
}

Value *choices_of(Value phi) {
  Value *pending = NULL;
  Value *choices = NULL;
  Memo seen = NULL;
  arrput(pending, phi);
  while (arrlen(pending) && hmlen(seen) < CHAIN_LIMIT) {
    Value value = arrpop(pending);
    if (!memo_add(&seen, KEY(value))) continue;
    if (!LLVMIsAPHINode(value)) arrput(choices, value);
    for (unsigned i = 0; LLVMIsAPHINode(value) && i < LLVMCountIncoming(value); ++i)
      arrput(pending, LLVMGetIncomingValue(value, i));
  }
  if (arrlen(pending)) arrfree(choices);
  arrfree(pending);
  hmfree(seen);
  return choices;
}

// Whether it is the phi of a loop's header, or may take one's value.
static bool is_carried(const Analysis *analysis, Value phi) {
  bool answer = loop_headed_by(analysis, block_of(phi));
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i)
    answer |= LLVMIsAPHINode(operand(phi, i)) && loop_headed_by(analysis, block_of(operand(phi, i)));
  return answer;
}

// A pointer that a loop only sets anew, as to the tile of the current stage, is a choice from before all
// loops plus a symbol for the distance from there. With no other choice, any phi is that one.
static bool match_choices(Analysis *analysis, Value phi, Poly *result) {
  const Flow *flow = analysis->flow;
  Value *choices = shim_loop_of(flow, block_of(phi)) ? choices_of(phi) : NULL;
  Value root = choices && is_pointer(phi) ? single_root(analysis->roots, phi) : NULL;
  Value first = NULL;
  FOR_EACH(choice, choices) {
    if (root && start_of(analysis->roots, *choice) != root) root = NULL;
    if (!LLVMIsAInstruction(*choice) ||
        (!shim_loop_of(flow, block_of(*choice)) && shim_dominates(flow, block_of(*choice), block_of(phi))))
      first = *choice;
  }
  bool is_only = arrlen(choices) == 1;
  arrfree(choices);
  if (!first || LLVMIsUndef(first) || (!is_only && (!root || !is_carried(analysis, phi))) ||
      shim_is_irreducible(flow))
    return false;
  *result = poly_of(analysis, first);
  Symbol rest = {.kind = SYMBOL_OPAQUE, .value = phi, .operands = {*result}, .limits = RANGE_ALL};
  if (!is_only) *result = sum(analysis, *result, poly_new_symbol(&analysis->algebra, rest));
  return true;
}

static Poly translate_recurrence(Analysis *analysis, Value phi, const Loop *loop) {
  Value first = only_incoming(phi, loop, false);
  Value next = only_incoming(phi, loop, true);
  if (!first || !next) return opaque_poly(analysis, phi);
  Poly step = NULL;
  int budget = CHAIN_LIMIT;
  Orbit orbit;
  if (!find_step(analysis, next, phi, &step, &budget)) {
    if (!find_orbit(analysis->unit->layout, loop, phi, &orbit))
      return geometric_recurrence(analysis, phi, first, decode(next));
    // A pipeline also uses the next value, which is on the same orbit.
    memo_set(&analysis->values, KEY(next), orbit_poly(analysis, next, first, orbit));
    return orbit_poly(analysis, phi, first, orbit);
  }
  if (varies_in(analysis, step, loop)) return opaque_poly(analysis, phi);
  // The loop's test says nothing of a counter whose factor varies, so it has to limit the variable itself.
  if (!poly_is_uniform(step) && is_integer(phi) && is_tested_in_header(phi))
    return recurrence(analysis, SYMBOL_ADD_RECURRENCE, phi, first, as_signed(analysis, step, bits_of(phi)),
                      false);
  return sum(analysis, poly_of(analysis, first), product(analysis, step, counter_of(analysis, loop)));
}

Value phi_behind(Analysis *analysis, Value pointer) {
  while (derived_from(pointer)) pointer = derived_from(pointer);
  if (!LLVMIsAPHINode(pointer)) return NULL;
  const Loop *loop = loop_headed_by(analysis, block_of(pointer));
  if (!loop) return pointer;
  Value first = only_incoming(pointer, loop, false);
  Value next = only_incoming(pointer, loop, true);
  while (next && derived_from(next)) next = derived_from(next);
  return first && next == pointer ? phi_behind(analysis, first) : NULL;
}

Poly translate_phi(Analysis *analysis, Value phi) {
  const Loop *loop = loop_headed_by(analysis, block_of(phi));
  Poly chosen = NULL;
  if (match_choices(analysis, phi, &chosen)) return chosen;
  if (loop) return translate_recurrence(analysis, phi, loop);
  // A read that was hoisted from a loop.
  if (is_integer(phi) && LLVMIsPoison(operand(phi, LLVMCountIncoming(phi) - 1)))
    return opaque_poly(analysis, phi);
  Value root = is_pointer(phi) ? single_root(analysis->roots, phi) : NULL;
  Poly start = root ? poly_of(analysis, root) : NULL;
  Symbol symbol = {.kind = SYMBOL_PHI, .value = phi, .operands = {start}, .limits = RANGE_EMPTY};
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i)
    symbol.limits = range_apply(
        RANGE_HULL, symbol.limits,
        poly_limits(difference(analysis, poly_of(analysis, LLVMGetIncomingValue(phi, i)), start)));
  return sum(analysis, start, poly_new_symbol(&analysis->algebra, symbol));
}
