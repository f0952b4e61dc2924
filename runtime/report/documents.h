// The JSON and SARIF files, both made from an array of records.
#pragma once

#include "json.h"

// Files of every version so far must stay readable: see docs/reports.md.
enum { REPORT_FORMAT_VERSION = 1 };

typedef struct {
  Json *records;
  uint64_t unrecorded; // Errors of which there is no record.
  bool is_complete;    // The run, or every merged run, has ended.
} Findings;

Json *json_document(Findings findings);
Json *sarif_document(Findings findings);

// Writes a temporary file and renames it, so that the file is whole or as it was. Sets errno on failure.
bool write_document(const char *path, Json *document);
