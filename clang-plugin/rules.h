// The C code that makes the plugin's decisions.
#pragma once

#include "pass.h"

extern "C" {
#include "frontend/conditionals.h"
#include "frontend/declarations.h"
#include "frontend/respelling.h"
#include "frontend/setup.h"
}

#include <cstdlib>
#include <memory>

// A text that one of those functions returns.
struct OwnedText : std::unique_ptr<char, void (*)(void *)> {
  explicit OwnedText(char *text) : unique_ptr(text, std::free) {}
};
