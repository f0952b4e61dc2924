// Reads the records that the plugin wrote, and picks those to show.
#pragma once

#include "changes.h"
#include "report/suppressions.h"

// Whether the plugin's last line says that the file may yet fail to compile for the host.
bool asks_for_host_run(const char *lines);
// `lines` has one record on each but the last, with paths that start from `folder`. Returns false if they are
// cut off.
bool add_records(Json *records, char *lines, const char *folder);

// A new array without repeats and suppressed records. With `changes`, it has only those that touch them.
Json *select_records(Json *records, Suppression *suppressions, Changes *changes);
