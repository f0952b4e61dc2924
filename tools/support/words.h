// Strings and lists of them, for commands that end soon: nothing here is freed.
#pragma once

#include "common/array.h"

#include <stdbool.h>

// An stb_ds array, with no null at its end.
typedef const char **Words;

#define ADD_WORDS(words, ...) add_words(&(words), (const char *[]){__VA_ARGS__, NULL})

__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
// `more` ends with a null.
void add_words(Words *words, const char *const *more);
void add_all(Words *words, Words more);
bool has_word(Words words, const char *word);
// Splits at white space, as a shell does. Quotes and backslashes are removed, and nothing is expanded.
Words split_words(const char *text);
// The words as a line that a shell would split into the same words.
char *quote_words(Words words);
bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);
