// Symbolic execution of inline PTX: builds, as IR before the call, what each register holds and whether each
// instruction runs. Forward branches are if-converted, and what a loop assigns is unknown throughout it.
// Unknown is null, so a value that is given is the one that the PTX computes.
#pragma once

#include "ir/unit.h"
#include "parser.h"

typedef struct {
  PtxText name;
  Value value;
  unsigned depth; // Of the scope that declares it.
} PtxRegister;

typedef struct {
  Unit *unit;
  const PtxProgram *program;
  Value *operands; // By their numbers, outputs first.
  unsigned output_count;
  PtxRegister *registers;
  Value *arrivals; // For each label, whether a branch has led there.
  unsigned depth;
  Value reach;   // Whether the current statement is reached.
  bool is_exact; // Every instruction so far was evaluated, and no address was mapped to another block of the
                 // cluster.
} Execution;

// It builds at the builder's position.
Execution execution_create(Unit *unit, Value call, const PtxProgram *program);
void execution_destroy(Execution *execution);

// These ask about the state before `statement` is executed. An address in another block is given as that in
// this one.
Value runs(Execution *execution, const PtxStatement *statement);
Value evaluate(Execution *execution, PtxText expression);

// Call this for each statement in turn.
void execute(Execution *execution, const PtxStatement *statement);

// The number of the call's operand that `text` names, or a negative one.
int operand_number(PtxText text);
