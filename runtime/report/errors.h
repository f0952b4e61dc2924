// Merges, suppresses, counts and prints errors. The caller keeps threads apart.
#pragma once

#include "error.h"

// Reads the options and the suppressions, and opens the outputs. Explains a mistake, and then returns false.
bool start_reporting(void);

// Prints the error unless it is a repeat or suppressed, and frees its frames.
void report_error(Error *error);

// The faults of a kernel's access that one suppression covers.
typedef struct {
  uint32_t kinds; // One bit for each FaultKind.
  uint64_t width; // Zero for any.
} Excuse;

bool any_access_is_suppressed(void);
// New arrays: of those that apply to an access under the stack of a launch, and of all.
Excuse *excuses_at(const SourceFrame *access, const Trace *launch);
Excuse *all_excuses(void);

// Lines that are no error by themselves.
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);
void report_frames(const char *title, const Frame *frames);

// Counts an error of which nothing more is known.
void count_unreported_error(void);

unsigned error_count(void);
// Brings the documents up to date, in case the process is killed.
void save_documents(void);
// Prints the totals, unless the run was clean and they were not asked for, and writes the documents.
void finish_reporting(void);

// A forked child answers for its own errors only.
void forget_errors(void);
