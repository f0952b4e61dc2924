// Where this process's reports go.
#pragma once

#include "documents.h"

// `gpubounds run` sets this to a file, to which each process adds each mark that applies to it, once.
#define WITNESS_VARIABLE "GPUBOUNDS_WITNESS"

typedef enum { WITNESS_CHECKED = '.', WITNESS_ERROR = '!' } WitnessMark;
void bear_witness(WitnessMark mark);
// Whether this process has any checked code, as far as it has shown.
bool has_checked_code(void);

// Explains on stderr why an output cannot be written, and then returns false.
bool open_destinations(void);
// A forked child goes on with its parent's log, but must not write over its documents.
void become_child(void);

int log_descriptor(void);
// One write for a whole report, so that no other output can come between its lines.
void write_to_log(const char *text, size_t length);
bool write_documents(Findings findings);

// Under mpirun or Slurm; else -1.
long process_rank(void);
