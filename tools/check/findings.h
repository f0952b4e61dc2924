// Reads the records that the plugin wrote, and picks those to show.
#pragma once

#include "changes.h"
#include "report/suppressions.h"

// `lines` has one record on each, with paths that start from `folder`. Returns false if one is not JSON.
bool add_records(Json *records, char *lines, const char *folder);

// A new array without repeats and suppressed records. With `changes`, it has only those that touch them.
Json *select_records(Json *records, Suppression *suppressions, Changes *changes);
