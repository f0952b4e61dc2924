// A map from a few words to one, for remembering and interning. A null Memo is empty.
#pragma once

#include "common/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uintptr_t word[4];
} MemoKey;

typedef struct {
  MemoKey key;
  uintptr_t value;
} *Memo;

#define KEY(...) KEY_OF_FOUR(__VA_ARGS__, 0, 0, 0, 0)
#define KEY_OF_FOUR(a, b, c, d, ...)                                                                         \
  ((MemoKey){{(uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d)}})

static inline bool memo_has(Memo *memo, MemoKey key) { return hmgeti(*memo, key) >= 0; }

// Zero if the key is absent.
static inline uintptr_t memo_number(Memo *memo, MemoKey key) { return hmget(*memo, key); }
static inline void memo_set_number(Memo *memo, MemoKey key, uintptr_t value) { hmput(*memo, key, value); }

static inline void *memo_get(Memo *memo, MemoKey key) { return (void *)memo_number(memo, key); }
static inline void memo_set(Memo *memo, MemoKey key, const void *value) {
  memo_set_number(memo, key, (uintptr_t)value);
}

// Returns whether the key is new.
static inline bool memo_add(Memo *memo, MemoKey key) {
  if (memo_has(memo, key)) return false;
  memo_set_number(memo, key, true);
  return true;
}
