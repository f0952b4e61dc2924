#include "options.h"

#include <stdlib.h>
#include <string.h>

#define OPTION_DEFAULT(name, initial, greatest, help) .name = (initial),
Options options = {OPTIONS(OPTION_DEFAULT)};

typedef struct {
  const char *name;
  long *value;
  long initial, greatest;
  const char *help;
} Option;

#define OPTION_ROW(name, initial, greatest, help) {#name, &options.name, initial, greatest, help},
static const Option table[] = {OPTIONS(OPTION_ROW){0}};

static void print_help(FILE *out) {
  fputs("GPUBOUNDS_OPTIONS=key=value:key=value, with these keys and defaults:\n", out);
  for (const Option *option = table; option->name; ++option)
    fprintf(out, "  %s=%ld\n      %s\n", option->name, option->initial, option->help);
}

static bool parse_value(const Option *option, const char *text) {
  char *end = NULL;
  if (option->greatest == 1 && (!strcasecmp(text, "true") || !strcasecmp(text, "false")))
    text = strcasecmp(text, "true") ? "0" : "1";
  *option->value = strtol(text, &end, 10);
  return *text && !*end && *option->value >= 0 && *option->value <= option->greatest;
}

static bool parse_setting(char *setting, FILE *messages) {
  const char *key = strsep(&setting, "=");
  const Option *option = table;
  while (option->name && strcasecmp(option->name, key) != 0) ++option;
  if (option->name && setting && parse_value(option, setting)) return true;
  if (option->name)
    fprintf(messages, "gpubounds: option %s needs a number from 0 to %ld\n", option->name, option->greatest);
  else
    fprintf(messages, "gpubounds: unknown option '%s'\n", key);
  if (!option->name) print_help(messages);
  return false;
}

bool parse_options(const char *text, FILE *messages) {
  static const char separators[] = ":, \t\r\n";
  char *copy = strdup(text ? text : "");
  char *rest = NULL;
  bool is_valid = true;
  for (char *setting = strtok_r(copy, separators, &rest); setting && is_valid;
       setting = strtok_r(NULL, separators, &rest))
    is_valid = parse_setting(setting, messages);
  free(copy);
  if (is_valid && options.help) print_help(messages);
  return is_valid;
}
