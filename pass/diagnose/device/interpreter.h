// Demand-driven abstract interpretation of a device function in the interval domain, over a box: a range for
// each thread index, block index and loop counter. Results hold for every execution in the box, and get exact
// as the box shrinks to a point. Affine recurrences have a closed form, and others are unrolled, so no
// widening is needed. It assumes one thing: an unknown count that limits an index is at least one.
#pragma once

#include "checks/table.h"
#include "environment.h"

// The variables of a box: the counters of the loops around an access, outermost first, and then the indices
// of the block and of the thread.
enum {
  LOOP_LIMIT = 10,
  BLOCK_INDEX = LOOP_LIMIT,
  THREAD_INDEX = BLOCK_INDEX + 3,
  VARIABLE_COUNT = THREAD_INDEX + 3
};

static_assert(PLAN_GRID == 0 && BLOCK_INDEX + PLAN_BLOCK == THREAD_INDEX,
              "An index is found by the launch slot of its extent.");

typedef struct {
  Range of[VARIABLE_COUNT];
} Box;

// Which executions of one access are looked at. The witness chooses the counters of the loops from
// `first_chosen` on, and with `chooses_thread` the thread too: the access has to fault for some value of the
// chosen variables, and for all values of the others.
typedef struct {
  Environment *env;
  const Access *access;
  Value member; // If it is set, pointers derived from this member array have it as their base.
  const Loop *loops[LOOP_LIMIT];
  int loop_count, first_chosen;
  bool chooses_thread;
  unsigned read_variables; // One bit for each that an evaluation has looked at.
  unsigned depth;          // Of the recursion.
  long budget;             // How many more values and blocks may be evaluated.
} Query;

typedef struct Interpreter {
  Evaluator evaluator;
  Query *query;
  Box box;
  struct {
    Value key;
    AbstractValue value;
  } *values;
  Memo blocks;
  // The interpreter of one unrolled iteration belongs to the one that asked for it.
  struct Interpreter *owner, **iterations[LOOP_LIMIT];
  int iterated_loop;
} Interpreter;

Interpreter interpreter_create(Query *query, Box box);
void interpreter_destroy(Interpreter *interpreter);

AbstractValue interpret(Interpreter *interpreter, Value value);
// False only if no execution in the box gets there.
bool may_reach(Interpreter *interpreter, BasicBlock block);

// The box with `counter` for loop number `position`, and any for the loops inside it.
Box with_counter(Box box, int position, Range counter);
// The position of `loop` among the query's, or -1.
int position_of(const Query *query, const Loop *loop);
// Whether `value` is the same whatever the witness chooses.
bool is_independent_of_choice(const Query *query, Value value);

// Each step of a recursion calls these. The first returns false when it has to give up.
bool enter_step(Query *query);
static inline void leave_step(Query *query) { --query->depth; }
