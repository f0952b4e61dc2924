#pragma once

#include <clang/Basic/LangOptions.h>

// The text with nvcc's spellings turned into Clang's, if it has any: `<< < >> >` around a launch, `__device__
// __shared__`, `#pragma unroll` before no loop, and in inline PTX a lone % before a register's name or no
// comma between operands. Lines keep their numbers. `text` ends in a null.
std::optional<std::string> respell(llvm::StringRef text, const clang::LangOptions &language);
