// LLVM's special case lists, which LLVM-C lacks.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct CaseList CaseList;

// Returns null and a `problem` for LLVMDisposeMessage if the text is malformed.
CaseList *shim_parse_case_list(const char *text, char **problem);
bool shim_case_list_has(const CaseList *list, const char *section, const char *prefix, const char *name);

#ifdef __cplusplus
}
#endif
