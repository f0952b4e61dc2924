#include "words.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *format(const char *pattern, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, pattern);
  if (vasprintf(&text, pattern, arguments) < 0) abort();
  va_end(arguments);
  return text;
}

void add_words(Words *words, const char *const *more) {
  for (; *more; ++more) arrput(*words, *more);
}

void add_all(Words *words, Words more) {
  FOR_EACH(word, more) arrput(*words, *word);
}

bool has_word(Words words, const char *word) {
  FOR_EACH(own, words)
    if (!strcmp(*own, word)) return true;
  return false;
}

Words split_words(const char *text) {
  Words words = NULL;
  for (char *end = format("%s", text); *text;) {
    if (isspace((unsigned char)*text)) {
      ++text;
      continue;
    }
    arrput(words, end);
    for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); ++text)
      if (*text == '\\' && quote != '\'' && text[1] && (!quote || strchr("\"\\$`", text[1])))
        *end++ = *++text;
      else if (quote ? *text == quote : *text == '"' || *text == '\'')
        quote = quote ? 0 : *text;
      else
        *end++ = *text;
    *end++ = 0;
  }
  return words;
}

char *quote_words(Words words) {
  char *line = NULL;
  FOR_EACH(word, words) {
    if (word != words) arrput(line, ' ');
    bool needs_quotes = !**word || strpbrk(*word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~");
    if (needs_quotes) arrput(line, '\'');
    for (const char *letter = *word; *letter; ++letter)
      if (*letter == '\'')
        memcpy(arraddnptr(line, 4), "'\\''", 4); // NOLINT(bugprone-not-null-terminated-result)
      else
        arrput(line, *letter);
    if (needs_quotes) arrput(line, '\'');
  }
  arrput(line, 0);
  return line;
}

bool has_prefix(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

bool has_suffix(const char *text, const char *suffix) {
  return strlen(text) >= strlen(suffix) && !strcmp(text + strlen(text) - strlen(suffix), suffix);
}
