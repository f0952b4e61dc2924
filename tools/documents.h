// Reads JSON files, and writes findings in the format that the user chose. Trouble ends the command.
#pragma once

#include "report/documents.h"

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_SARIF, FORMAT_GITHUB } Format;

// A zeroed one is text on stdout.
typedef struct {
  Format format;
  const char *path;
  bool is_full;
} Output;

// `advice` ends the message about a file that is not JSON.
Json *read_json(const char *path, const char *advice);
Format read_format(const char *name);
void write_findings(Findings findings, Output output);
