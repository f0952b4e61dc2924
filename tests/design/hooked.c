// Prints those of its arguments that name a function which the runtime follows.
#include "host/calls/hooks.h"

#include <stdio.h>

int main(int count, char **names) {
  for (int i = 1; i < count; ++i) {
    const Hooks *hooks = hooks_for(names[i]);
    if (hooks->before || hooks->after || hooks->replacement) puts(names[i]);
  }
}
