// Makes the record of docs/reports.md from a raw finding, as pass/diagnose/records.c writes it.
#pragma once

#include "report/json.h"

// The result still lacks its source line and its id.
Json *name_finding(const Json *finding);
