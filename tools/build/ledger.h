// What the compiles of one `gpubounds build` did. Outside such a build, entries go nowhere.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void open_ledger(void);
void enter_in_ledger(const char *path, bool is_checked);
// An object from an earlier, plain build would stay unchecked without a word.
void enter_if_unchecked_object(const char *path);
// Lists what was left unchecked, and returns the number of checked files.
size_t summarize_ledger(void);
