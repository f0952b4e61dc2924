// The settings in GPUBOUNDS_OPTIONS=key=value:key=value.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// A number has a default and a greatest value. A path is null unless it is given.
#define OPTIONS(NUMBER, PATH)                                                                                \
  NUMBER(detect_leaks, 1, 1, "Report blocks that are never freed.")                                          \
  NUMBER(exitcode, 1, 255, "The exit status of a run with errors that would have exited 0.")                 \
  NUMBER(full_stacks, 0, 1, "Print every frame, and every name in full.")                                    \
  NUMBER(gen_suppressions, 0, 1, "Print a suppression after each report.")                                   \
  NUMBER(halt_on_error, 0, 1, "End the run at its first error.")                                             \
  NUMBER(hang_seconds, 30, 1000000,                                                                          \
         "After a fault, end a run that waits this long for the GPU. 0 waits for ever.")                     \
  NUMBER(help, 0, 1, "Print these options.")                                                                 \
  PATH(json, "Write the errors to this file as JSON.")                                                       \
  PATH(log_path, "Write the reports to this file, or to `stdout`, instead of stderr.")                       \
  NUMBER(print_suppressions, 0, 1, "List the suppressions that were used.")                                  \
  NUMBER(report_api_errors, 1, 1, "Report CUDA calls that fail.")                                            \
  PATH(sarif, "Write the errors to this file as SARIF 2.1.0.")                                               \
  NUMBER(summary, 0, 1, "Print what was proven, checked and left unchecked, also in a clean run.")           \
  PATH(suppressions, "Read suppressions in Valgrind's format from this file. It can be given several "       \
                     "times.")

#define NUMBER_FIELD(name, initial, greatest, help) long name;
#define PATH_FIELD(name, help) char **name; // An array of all that were given.
typedef struct {
  OPTIONS(NUMBER_FIELD, PATH_FIELD)
} Options;

extern Options options;

// Sets `options` from `text`, which may be null. Explains a mistake on `messages`, and then returns false.
bool parse_options(const char *text, FILE *messages);
void reset_options(void);
