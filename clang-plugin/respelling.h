#pragma once

#include <clang/Basic/LangOptions.h>

// The text with nvcc's spellings turned into Clang's, if it has any: `<< < >> >` around a launch, and a lone
// % before a register's name in inline PTX. Lines keep their numbers. `text` ends in a null.
std::optional<std::string> respell(llvm::StringRef text, const clang::LangOptions &language);
