// Runs the threads of a block in turns. A turn ends at a barrier, or with the thread.
#pragma once

// How many turns have ended.
extern unsigned turns;

// `on_turn` is called at the end of each.
void run_block(void (*thread)(void), void (*on_turn)(void));
