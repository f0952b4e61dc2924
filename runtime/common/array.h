// Growable arrays and hash maps, from stb_ds.
#pragma once

#include <stb_ds.h>

// Points `item` at each element in turn. The array must not grow meanwhile.
#define FOR_EACH(item, array)                                                                                \
  for (__typeof__(&*(array)) item = (array), item##_end = item ? item + arrlen(item) : NULL;                 \
       item != item##_end; ++item)
