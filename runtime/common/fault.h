// The kinds of fault, under the names that warnings and reports give them.
#pragma once

#define FAULT_KINDS(X)                                                                                       \
  X(FAULT_OUT_OF_BOUNDS, "out-of-bounds")                                                                    \
  X(FAULT_MISALIGNED, "misaligned")                                                                          \
  X(FAULT_USE_AFTER_FREE, "use-after-free")                                                                  \
  X(FAULT_USE_AFTER_SCOPE, "use-after-scope")                                                                \
  X(FAULT_WILD_POINTER, "wild-pointer")                                                                      \
  X(FAULT_NULL_POINTER, "null-pointer")                                                                      \
  X(FAULT_INVALID_FREE, "invalid-free")                                                                      \
  X(FAULT_DOUBLE_FREE, "double-free")                                                                        \
  X(FAULT_LEAK, "leak")                                                                                      \
  X(FAULT_API_ERROR, "api-error")

#define FAULT_ENUMERATOR(kind, name) kind,
typedef enum { FAULT_KINDS(FAULT_ENUMERATOR) FAULT_KIND_COUNT } FaultKind;

#define FAULT_NAME(kind, name) name,
static inline const char *fault_name(FaultKind kind) {
  static const char *const names[] = {FAULT_KINDS(FAULT_NAME)};
  return names[kind];
}
