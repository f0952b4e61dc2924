// The settings in GPUBOUNDS_OPTIONS=key=value:key=value.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Name, default, greatest value, help.
#define OPTIONS(X)                                                                                           \
  X(detect_leaks, 1, 1, "Report blocks that are never freed.")                                               \
  X(exitcode, 1, 255, "The exit status of a run with errors that would have exited 0.")                      \
  X(hang_seconds, 30, 1000000,                                                                               \
    "After a fault, end a run that waits this long for the GPU. 0 waits for ever.")                          \
  X(help, 0, 1, "Print these options.")                                                                      \
  X(report_api_errors, 1, 1, "Report CUDA calls that fail.")                                                 \
  X(summary, 0, 1, "Print how many launches were proven, checked and unchecked, also in a clean run.")

#define OPTION_FIELD(name, initial, greatest, help) long name;
typedef struct {
  OPTIONS(OPTION_FIELD)
} Options;

extern Options options;

// Sets `options` from `text`, which may be null. Explains a mistake on `messages`, and then returns false.
bool parse_options(const char *text, FILE *messages);
