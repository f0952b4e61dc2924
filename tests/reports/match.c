// `match FILE` reads stacks, one a line with the innermost function first, and prints those not suppressed.
#include "report/suppressions.h"

#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
  Suppression *all = NULL;
  FILE *file = count == 2 ? fopen(arguments[1], "re") : NULL;
  if (!file || !parse_suppressions(file, arguments[1], &all, stderr)) return EXIT_FAILURE;
  for (char line[1024]; fgets(line, sizeof line, stdin);) {
    char *names = strdup(line);
    Json *record = json_object_new_object();
    Json *stack = json_put(record, "stack", json_object_new_array());
    json_put_text(record, "kind", "out-of-bounds");
    json_put_number(record, "size", sizeof(int));
    for (char *name = strtok(names, " \n"); name; name = strtok(NULL, " \n")) {
      Json *frame = json_append(stack, json_object_new_object());
      json_put_text(frame, "symbol", name);
      json_put_text(frame, "module", "/any/stacks");
      json_put_text(frame, "file", "/any/stacks.c");
    }
    if (!find_suppression(all, record)) fputs(line, stdout);
    json_object_put(record);
    free(names);
  }
  free_suppressions(all);
  return fclose(file);
}
