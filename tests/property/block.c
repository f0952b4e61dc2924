#include "block.h"

#include "kernel.h"
#include "machine.h"

#include <stdbool.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 18 };

static ucontext_t scheduler;
static struct {
  ucontext_t state;
  bool is_waiting;
  char stack[STACK_BYTES];
} threads[THREADS];

unsigned turns;

static void arrive(void) {
  threads[machine.thread.x].is_waiting = true;
  swapcontext(&threads[machine.thread.x].state, &scheduler);
}

static void start(unsigned index, void (*thread)(void)) {
  if (getcontext(&threads[index].state)) abort();
  threads[index].state.uc_stack = (stack_t){.ss_sp = threads[index].stack, .ss_size = STACK_BYTES};
  threads[index].state.uc_link = &scheduler;
  threads[index].is_waiting = true;
  makecontext(&threads[index].state, thread, 0);
}

void run_block(void (*thread)(void), void (*on_turn)(void)) {
  machine.arrive = arrive;
  for (unsigned i = 0; i < machine.launch.block.x; ++i) start(i, thread);
  for (unsigned before = turns - 1; before != turns;) {
    before = turns;
    for (machine.thread.x = 0; machine.thread.x < machine.launch.block.x; ++machine.thread.x) {
      if (!threads[machine.thread.x].is_waiting) continue;
      threads[machine.thread.x].is_waiting = false;
      swapcontext(&scheduler, &threads[machine.thread.x].state);
      on_turn();
      ++turns;
    }
  }
}
