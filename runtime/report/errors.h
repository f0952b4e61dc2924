// Merges, counts and prints errors. The caller keeps threads apart.
#pragma once

#include "error.h"

// Prints the error unless it repeats an earlier one, and frees its frames.
void report_error(Error *error);

// A line that is not an error by itself.
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);

// Counts an error of which nothing more is known.
void count_unreported_error(void);

unsigned error_count(void);
void report_summary(void);

// A forked child answers for its own errors only.
void forget_errors(void);
