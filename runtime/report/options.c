#include "options.h"

#include "common/array.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ":, \t\r\n"

#define NUMBER_DEFAULT(name, initial, greatest, help) .name = (initial),
#define NO_DEFAULT(name, help)
Options options = {OPTIONS(NUMBER_DEFAULT, NO_DEFAULT)};

typedef struct {
  const char *name, *help;
  long *number;
  long initial, greatest;
  char ***paths;
} Option;

#define NUMBER_ROW(name, initial, greatest, help) {#name, help, &options.name, initial, greatest, NULL},
#define PATH_ROW(name, help) {#name, help, NULL, 0, 0, &options.name},
static const Option table[] = {OPTIONS(NUMBER_ROW, PATH_ROW){0}};

void reset_options(void) {
  for (const Option *option = table; option->name; ++option) {
    if (option->number) {
      *option->number = option->initial;
      continue;
    }
    FOR_EACH(path, *option->paths) free(*path);
    arrfree(*option->paths);
  }
}

static void print_help(FILE *out) {
  fputs("GPUBOUNDS_OPTIONS=key=value:key=value, with these keys and defaults:\n", out);
  for (const Option *option = table; option->name; ++option)
    if (option->number)
      fprintf(out, "  %s=%ld\n      %s\n", option->name, option->initial, option->help);
    else
      fprintf(out, "  %s=PATH\n      %s\n", option->name, option->help);
  fputs("In the paths of outputs, %p is the process, %h the host, %r the rank and %q{NAME} a variable of the "
        "environment.\n",
        out);
}

// The edits that turn one word into the other. Of a longer word only the start counts.
static size_t edit_distance(const char *known, const char *given) {
  enum { LONGEST = 64 };
  size_t row[LONGEST + 1];
  size_t length = strnlen(given, LONGEST);
  for (size_t j = 0; j <= length; ++j) row[j] = j;
  for (; *known; ++known)
    for (size_t j = 1, diagonal = row[0]++; j <= length; ++j) {
      size_t replaced = diagonal + (strncasecmp(known, given + j - 1, 1) != 0);
      diagonal = row[j];
      row[j] = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
      if (replaced < row[j]) row[j] = replaced;
    }
  return row[length];
}

static const Option *nearest_option(const char *key) {
  const Option *nearest = table;
  for (const Option *option = table; option->name; ++option)
    if (edit_distance(option->name, key) < edit_distance(nearest->name, key)) nearest = option;
  return nearest;
}

static bool set_number(const Option *option, const char *text, FILE *messages) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
  char *end = NULL;
  long value = strtol(text, &end, 10);
  bool is_number = *text && !*end;
  size_t nearest = 0;
  for (size_t i = 0; option->greatest == 1 && !is_number && i < sizeof words / sizeof *words; ++i)
    if (edit_distance(words[i], text) < edit_distance(words[nearest], text)) nearest = i;
  if (option->greatest == 1 && !is_number) value = (long)nearest % 2;
  *option->number = value < 0 ? 0 : value > option->greatest ? option->greatest : value;
  if (*option->number == value && (is_number || (option->greatest == 1 && !strcasecmp(words[nearest], text))))
    return true;
  fprintf(messages, "gpubounds: '%s' is no value for %s, which takes 0 to %ld. Did you mean %s=%ld?\n", text,
          option->name, option->greatest, option->name, *option->number);
  return false;
}

// A path may hold spaces and commas, and in quotes also colons. Returns null if a quote is not closed.
static char *take_value(const char **text, bool is_path) {
  const char *start = *text + strspn(*text, " \t");
  const char quote[] = {*start == '"' || *start == '\'' ? *start++ : '\0', '\0'};
  size_t length = strcspn(start, *quote ? quote : is_path ? ":\r\n" : SEPARATORS);
  if (*quote && !start[length]) return NULL;
  *text = start + length + (*quote != '\0');
  return strndup(start, length);
}

static bool parse_setting(const char **text, FILE *messages) {
  char *key = strndup(*text, strcspn(*text, "=" SEPARATORS));
  const Option *option = nearest_option(key);
  *text += strlen(key);
  *text += strspn(*text, " \t");
  bool is_known = !strcasecmp(option->name, key);
  if (!is_known)
    fprintf(messages, "gpubounds: unknown option '%s'. Did you mean '%s'? help=1 lists them all.\n", key,
            option->name);
  free(key);
  if (!is_known) return false;
  char *value = *(*text)++ == '=' ? take_value(text, option->paths) : NULL;
  bool is_valid = value && *value;
  if (!is_valid)
    fprintf(messages, "gpubounds: expected %s=%s, with any quote closed\n", option->name,
            option->paths ? "PATH" : "NUMBER");
  else if (option->paths)
    arrput(*option->paths, strdup(value));
  else
    is_valid = set_number(option, value, messages);
  free(value);
  return is_valid;
}

bool parse_options(const char *text, FILE *messages) {
  while (text && *(text += strspn(text, SEPARATORS)))
    if (!parse_setting(&text, messages)) return false;
  if (options.help) print_help(messages);
  return true;
}
