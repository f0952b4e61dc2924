// Evaluates a device function for a box of threads and iterations. For one thread in one iteration, what it
// knows is exact.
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

typedef struct {
  Range of[VARIABLE_COUNT];
} Box;

// Which executions of one access are looked at. A witness chooses the counters of the loops from
// `first_chosen` on, and with `chooses_thread` the thread too. It must hold whatever the others are.
typedef struct {
  Environment *env;
  const Access *access;
  Value member; // If it is set, pointers derived from this member array have it as their base.
  const Loop *loops[LOOP_LIMIT];
  int loop_count, first_chosen;
  bool chooses_thread;
  unsigned read_variables; // One bit for each that an evaluation has looked at.
  unsigned depth;          // Of the recursion.
  long budget;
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
  // A trial of one iteration of a loop belongs to the trial that asked for it.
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
// The position of `loop` among the inquiry's, or -1.
int position_of(const Query *query, const Loop *loop);
// Whether `value` is the same whatever the witness chooses.
bool is_independent_of_choice(const Query *query, Value value);

// Each step of a recursion calls these. The first returns false when it has to give up.
bool enter_step(Query *query);
static inline void leave_step(Query *query) { --query->depth; }
