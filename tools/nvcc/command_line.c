#include "command_line.h"

#include "support/files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_FILE_DEPTH_LIMIT = 15 };

static void read_words(NvccLine *line, Words words, const char *folder, int depth);

// Sets `value` if the word holds one: -name=value, or -Ivalue for the few letters that allow it.
static const OptionRow *find_option(const char *word, const char **value) {
  bool is_long = word[1] == '-';
  const char *name = word + 1 + is_long;
  size_t length = strcspn(name, "=");
  for (const OptionRow *row = option_rows; row->name; ++row) {
    const char *own = is_long ? row->name : row->short_name;
    if (strlen(own) != length || strncmp(own, name, length) != 0) continue;
    if (name[length]) *value = name + length + 1;
    return *value && row->arity == SWITCH ? NULL : row;
  }
  if (is_long || !(strchr("DUILlO", *name) || (strchr("tm", *name) && isdigit(name[1])))) return NULL;
  *value = name + 1;
  return find_option(format("-%c", *name), &name);
}

// A comma between double quotes or after a backslash separates nothing. The quotes stay.
static Words split_list(const char *text) {
  Words items = NULL;
  char *item = format("%s", text), *end = item;
  for (bool is_quoted = false;; ++text) {
    if (*text == '"') is_quoted = !is_quoted;
    if (*text && (*text != ',' || is_quoted)) {
      *end++ = *text == '\\' && text[1] ? *++text : *text;
      continue;
    }
    *end++ = 0;
    if (*item) arrput(items, item);
    if (!*text) return items;
    item = end;
  }
}

static void read_option_file(NvccLine *line, const char *path, const char *folder, int depth) {
  const char *text = read_file(path_from(folder, path), NULL);
  if (!text)
    line->problem = format("cannot read the options file %s: %s", path, strerror(errno));
  else if (depth == OPTION_FILE_DEPTH_LIMIT)
    line->problem = format("the options file %s includes itself", path);
  else
    read_words(line, split_words(text + (has_prefix(text, "\xef\xbb\xbf") ? 3 : 0)), folder, depth + 1);
}

static void read_words(NvccLine *line, Words words, const char *folder, int depth) {
  for (ptrdiff_t i = 0; i < arrlen(words) && !line->problem; ++i) {
    const char *word = words[i];
    Argument argument = {0};
    if (!*word) continue;
    arrput(argument.words, word);
    if (*word == '-' && word[1]) argument.option = find_option(word, &argument.value);
    if (!argument.option) argument.value = word;
    if (argument.option && argument.option->arity != SWITCH && !argument.value) {
      if (++i == arrlen(words)) {
        line->problem = format("%s needs a value", word);
        return;
      }
      argument.value = words[i];
      arrput(argument.words, words[i]);
    }
    if (argument.option && argument.option->arity == LIST)
      argument.values = split_list(argument.value);
    else if (argument.value)
      arrput(argument.values, argument.value);
    if (!is_option(&argument, "options-file"))
      arrput(line->arguments, argument);
    else
      FOR_EACH(path, argument.values) read_option_file(line, *path, folder, depth);
  }
}

static Words flags_in(const char *variable) {
  const char *flags = getenv(variable);
  return split_words(flags ? flags : "");
}

NvccLine read_nvcc_line(Words words, const char *folder) {
  NvccLine line = {0};
  Words all = flags_in("NVCC_PREPEND_FLAGS");
  add_all(&all, words);
  add_all(&all, flags_in("NVCC_APPEND_FLAGS"));
  add_all(&all, flags_in(FLAGS_VARIABLE));
  read_words(&line, all, folder, 0);
  const char *language = option_value(&line, "x", NULL);
  FOR_EACH(argument, line.arguments)
    argument->is_source =
        is_input(argument) && (language ? !strcmp(language, "cu") : has_suffix(argument->value, ".cu"));
  return line;
}

bool is_option(const Argument *argument, const char *name) {
  return argument->option && !strcmp(argument->option->name, name);
}

bool has_option(const NvccLine *line, const char *name) {
  FOR_EACH(argument, line->arguments)
    if (is_option(argument, name)) return true;
  return false;
}

Words option_values(const NvccLine *line, const char *name) {
  Words values = NULL;
  FOR_EACH(argument, line->arguments)
    if (is_option(argument, name)) add_all(&values, argument->values);
  return values;
}

const char *option_value(const NvccLine *line, const char *name, const char *otherwise) {
  Words values = option_values(line, name);
  return values ? arrlast(values) : otherwise;
}

bool is_relocatable(const NvccLine *line) {
  return has_option(line, "device-c") || !strcmp(option_value(line, "relocatable-device-code", ""), "true");
}

bool is_input(const Argument *argument) {
  return !argument->option && (*argument->value != '-' || !argument->value[1]);
}

Words cuda_sources(const NvccLine *line) {
  Words sources = NULL;
  FOR_EACH(argument, line->arguments)
    if (argument->is_source) arrput(sources, argument->value);
  return sources;
}
